// SPDX-License-Identifier: MIT
/* The graphs are whole without the page's script, which only adds zoom and search. */
#include "view/html/flames.h"
#include "os/memory.h"
#include "view/html/assets.h"
#include "view/html/page.h"
#include "view/profile/wording.h"

#include <math.h>

/* A frame with a smaller share is not drawn. */
#define NARROWEST 0.0002
enum { ROW_PIXELS = 19 };

struct graph {
	FILE *out;
	const struct profile *p;
	unsigned int column;
	bool against_typical;
};

/* A frame as it is drawn. Its x and its width are fractions of the whole graph. */
struct box {
	size_t frame;
	const char *name, *short_name;
	double x, width;
	unsigned int depth;
};

/* Against typical passes, red has grown and blue shrunk. Otherwise the name picks a warm colour. */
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
	print_markup(g->out, "%s", box->short_name);
	fputs("</div>\n", g->out);
}

static int by_depth_and_name(const void *left, const void *right)
{
	const struct box *a = left, *b = right;

	return a->depth != b->depth ? (a->depth > b->depth) - (a->depth < b->depth) :
				      strcmp(a->name, b->name);
}

/* Places each frame on its caller, with its siblings in order of name. Returns the boxes' count. */
static size_t lay_out(const struct graph *g, struct box **boxes)
{
	const struct profile *p = g->p;
	unsigned int *depths = allocate(p->frames.count, sizeof(*depths));
	double *next_x = allocate(p->frames.count, sizeof(*next_x));
	size_t count = 0;

	push(*boxes, count, ((struct box){ .name = "all", .short_name = "all", .width = 1 }));
	for (size_t frame = 1; frame < p->frames.count; frame++) {
		struct box box = { frame,
				   frame_function(p, frame)->name,
				   frame_function(p, frame)->short_name,
				   0,
				   share_of(p, &p->by_frame, frame, g->column, CHOSEN),
				   depths[frame_caller(p, frame)] + 1 };

		depths[frame] = box.depth;
		if (box.width >= NARROWEST)
			push(*boxes, count, box);
	}
	qsort(*boxes, count, sizeof(**boxes), by_depth_and_name);
	for (struct box *box = *boxes + 1; box < *boxes + count; box++) {
		double *free_x = &next_x[frame_caller(p, box->frame)];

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
	print_markup(g->out, "%s%s", g->p->data->columns[g->column]->name,
		     g->against_typical	 ? ": the tail against typical passes" :
		     g->p->join->slowest ? " in the tail" :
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

void write_flames(FILE *out, const struct profile *p, const char *notes)
{
	char *description = describe_profile(p);

	page_start(out, "rawpmu profile", flames_css, true);
	element(out, "h2", p->join->region ?: p->data->path);
	if (p->join->slowest) {
		char *verdict = tail_verdict(p);

		element(out, "p", verdict);
		free(verdict);
	}
	write_lines(out, "", description);
	write_lines(out, "Note: ", notes);
	free(description);
	fputs("<input type=\"search\" placeholder=\"Search for a function\" aria-label=\"Search\">\n",
	      out);
	element(out, "p class=\"dim\"",
		"Click a frame to zoom in; click all, or press Esc, to zoom out.");
	for (unsigned int column = 0; column < p->data->column_count; column++) {
		if (!total_of(p, column, CHOSEN)->weight)
			continue;
		if (total_of(p, column, TYPICAL)->weight)
			write_graph(&(struct graph){ out, p, column, true });
		write_graph(&(struct graph){ out, p, column, false });
	}
	fprintf(out, "<script>\n%s</script>\n", flames_js);
	page_end(out);
}
