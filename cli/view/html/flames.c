// SPDX-License-Identifier: MIT
/* One page of flame graphs. They are whole without the script, which adds zoom and search. */
#include "view/html/page.h"
#include "commands/profile/profile.h"

#include <math.h>

#define NARROWEST 0.0002
enum { ROW_PIXELS = 19 };

/* clang-format off */
static const char style[] =
	"figure{width:100%}.flame{position:relative;overflow:hidden;margin-top:4px}"
	".flame div{position:absolute;height:18px;box-sizing:border-box;overflow:hidden;"
	"font-size:12px;line-height:18px;text-indent:3px;white-space:nowrap;text-overflow:ellipsis;"
	"color:#1c2330;cursor:pointer;box-shadow:inset -1px 0 var(--paper)}"
	".flame div:hover{filter:brightness(.9)}.flame .above{opacity:.5}"
	".flame .found{background:#d9a6ff!important}"
	"output{font-weight:400;color:var(--flag);margin-left:1em}"
	"input{font:inherit;margin-top:10px;padding:3px 8px;width:22em;max-width:90%}";

static const char script[] =
	"<script>\n"
	"const graphs = [...document.querySelectorAll('.flame')];\n"
	"const search = document.querySelector('input');\n"
	"const extent = frame => [+frame.dataset.x, +frame.dataset.w, +frame.dataset.depth];\n"
	"function zoom(graph, target) {\n"
	"  const [left, width, level] = extent(target);\n"
	"  for (const frame of graph.children) {\n"
	"    const [x, w, depth] = extent(frame), above = depth < level;\n"
	"    frame.hidden = Math.min(x + w, left + width) - Math.max(x, left) < 1e-7;\n"
	"    frame.classList.toggle('above', above);\n"
	"    frame.style.left = (above ? 0 : 100 * (x - left) / width) + '%';\n"
	"    frame.style.width = (above ? 100 : 100 * w / width) + '%';\n"
	"  }\n"
	"}\n"
	"function find(graph, text) {\n"
	"  const found = [];\n"
	"  for (const frame of graph.children)\n"
	"    if (frame.classList.toggle('found', text !== '' && frame.dataset.depth > 0 &&\n"
	"        frame.textContent.toLowerCase().includes(text)))\n"
	"      found.push(extent(frame));\n"
	"  let end = 0, share = 0;\n"
	"  for (const [x, w] of found.sort((a, b) => a[0] - b[0])) {\n"
	"    share += Math.max(x + w - Math.max(x, end), 0);\n"
	"    end = Math.max(end, x + w);\n"
	"  }\n"
	"  graph.parentNode.querySelector('output').value =\n"
	"    text && `${(100 * share).toFixed(1)}% matched`;\n"
	"}\n"
	"for (const graph of graphs)\n"
	"  graph.onclick = event => event.target !== graph && zoom(graph, event.target);\n"
	"search.oninput = () => graphs.forEach(g => find(g, search.value.trim().toLowerCase()));\n"
	"onkeydown = event => event.key === 'Escape' && graphs.forEach(g => zoom(g, g.children[0]));\n"
	"</script>\n";
/* clang-format on */

struct graph {
	FILE *out;
	const struct profile *p;
	unsigned int column;
	bool against_typical;
};

struct box {
	size_t frame;
	const char *name;
	double x, width;
	unsigned int depth;
};

static void write_colour(const struct graph *g, const struct box *box, double typical)
{
	double change = (box->width - typical) / (box->width + typical);
	unsigned int hash = 0;

	for (const char *at = box->name; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	if (g->against_typical)
		fprintf(g->out, "hsl(%d,%.0f%%,%.0f%%)", change > 0 ? 10 : 212,
			90 * sqrt(fabs(change)), 88 - 22 * fabs(change));
	else
		fprintf(g->out, "hsl(%u,85%%,%u%%)", 18 + hash % 34, 66 + hash / 34 % 12);
}

static void write_box(const struct graph *g, const struct box *box)
{
	const struct profile *p = g->p;
	double typical = fmax(share_of(p, &p->by_frame, box->frame, g->column, TYPICAL), 0);
	uint64_t samples = amount_at(p, &p->by_frame, box->frame, g->column, CHOSEN)->samples;

	fprintf(g->out,
		"<div data-x=\"%.9f\" data-w=\"%.9f\" data-depth=\"%u\" "
		"style=\"left:%.3f%%;width:%.3f%%;bottom:%upx;background:",
		box->x, box->width, box->depth, 100 * box->x, 100 * box->width,
		box->depth * ROW_PIXELS);
	write_colour(g, box, typical);
	fputs("\" title=\"", g->out);
	print_markup(g->out, "%s: %.1f%%, %s samples", box->name, 100 * box->width,
		     count_cell((int64_t)samples).text);
	if (g->against_typical)
		fprintf(g->out, "; %.1f%% in typical passes", 100 * typical);
	fputs("\">", g->out);
	print_markup(g->out, "%s", box->name);
	fputs("</div>\n", g->out);
}

static int by_name(const void *left, const void *right)
{
	const struct box *a = left, *b = right;

	return a->depth != b->depth ? (a->depth > b->depth) - (a->depth < b->depth) :
				      strcmp(a->name, b->name);
}

/* The frames that are wide enough to draw, callers first, and a caller's callees by name. */
static size_t lay_out(const struct graph *g, struct box **boxes)
{
	const struct profile *p = g->p;
	unsigned int *depths = allocate(p->frames.count, sizeof(*depths));
	double *next_x = allocate(p->frames.count, sizeof(*next_x));
	size_t count = 0;

	push(*boxes, count, ((struct box){ .name = "all", .width = 1 }));
	for (size_t frame = 1; frame < p->frames.count; frame++) {
		const struct pair *call = &p->frames.pairs[frame];
		struct box box = { frame, p->places.functions[call->value].name, 0,
				   share_of(p, &p->by_frame, frame, g->column, CHOSEN),
				   depths[call->key] + 1 };

		depths[frame] = box.depth;
		if (box.width >= NARROWEST)
			push(*boxes, count, box);
	}
	qsort(*boxes, count, sizeof(**boxes), by_name);
	for (struct box *box = *boxes + 1; box < *boxes + count; box++) {
		double *free_x = &next_x[p->frames.pairs[box->frame].key];

		box->x = next_x[box->frame] = *free_x;
		*free_x += box->width;
	}
	free(depths);
	free(next_x);
	return count;
}

static void write_graph(const struct graph *g)
{
	struct box *boxes = NULL;
	size_t count = lay_out(g, &boxes);

	fputs("<figure><figcaption>", g->out);
	print_markup(g->out, "%s%s", g->p->data.columns[g->column]->name,
		     g->against_typical ? ": the tail against typical passes" :
		     g->p->slowest	? " in the tail" :
					  "");
	fputs("<output></output></figcaption>\n", g->out);
	if (g->against_typical)
		element(g->out, "p class=\"dim\"",
			"Widths are the tail's. Red has a larger share there than in typical passes, "
			"and blue a smaller.");
	fprintf(g->out, "<div class=\"flame\" style=\"height:%upx\">\n",
		(boxes[count - 1].depth + 1) * ROW_PIXELS);
	for (size_t i = 0; i < count; i++)
		write_box(g, &boxes[i]);
	fputs("</div></figure>\n", g->out);
	free(boxes);
}

static void write_lines(FILE *out, const char *lead, const char *lines)
{
	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
		fputs("<p class=\"dim\">", out);
		print_markup(out, "%s%.*s", lead, (int)(end - lines), lines);
		fputs("</p>\n", out);
	}
}

void write_flames(FILE *out, const struct profile *p)
{
	char *description = describe_profile(p);

	page_start(out, "rawpmu profile", style, true);
	element(out, "h2", p->region ? p->region : p->path);
	if (p->slowest)
		element(out, "p", tail_verdict(p).text);
	write_lines(out, "", description);
	write_lines(out, "Note: ", p->notes);
	free(description);
	fputs("<input type=\"search\" placeholder=\"Search for a function\" aria-label=\"Search\">\n",
	      out);
	element(out, "p class=\"dim\"",
		"Click a frame to zoom in; click all, or press Esc, to zoom out.");
	for (unsigned int column = 0; column < p->data.column_count; column++) {
		if (!total_of(p, column, CHOSEN)->weight)
			continue;
		if (total_of(p, column, TYPICAL)->weight)
			write_graph(&(struct graph){ out, p, column, true });
		write_graph(&(struct graph){ out, p, column, false });
	}
	fputs(script, out);
	page_end(out);
}
