// SPDX-License-Identifier: MIT
#include "view/html/explanation.h"
#include "common/support/array.h"
#include "os/memory.h"
#include "view/cause_text.h"
#include "view/html/page.h"
#include "view/pattern_text.h"

/* Writes item @index of a list of @count, and frees its @text. */
static void write_item(FILE *out, const char *heading, size_t index, size_t count, char *text)
{
	if (!index)
		fprintf(out, "<h4>%s</h4>\n<ol>", heading);
	element(out, "li", text);
	if (index + 1 == count)
		fputs("</ol>\n", out);
	free(text);
}

static void write_note(FILE *out, const char *tag, char *text)
{
	if (*text)
		element(out, tag, text);
	free(text);
}

static void write_topdown(FILE *out, const struct topdown *topdown)
{
	if (!topdown->count)
		return;
	fputs("<table><tr><th>top-down<th>typical<th>tail\n", out);
	for_each_item(row, topdown->rows, topdown->count) {
		fputs("<tr>", out);
		element(out, "th", row->name);
		fprintf(out, "<td>%.1f%%<td>%.1f%%\n", 100 * row->typical, 100 * row->tail);
	}
	fputs("</table>\n", out);
}

void write_explanation(FILE *out, const struct explanation *e)
{
	const struct findings *findings = &e->why.findings;
	const struct kinds *kinds = &e->why.kinds;

	fprintf(out, "<h3>The tail, from %s</h3>\n", percentile_name(e->percentile).text);
	for (size_t i = 0; i < findings->count; i++)
		write_item(out, "Likely causes", i, findings->count,
			   finding_text(e, &findings->list[i]));
	for (size_t i = 0; i < kinds->count; i++)
		write_item(out, "Kinds of slow pass", i, kinds->count,
			   kind_text(e, &kinds->list[i]));
	for (size_t i = 0; i < e->patterns.count; i++)
		write_item(out, "Patterns", i, e->patterns.count,
			   pattern_text(e, &e->patterns.list[i]));
	write_topdown(out, &e->topdown);
	write_note(out, "p", verdict_text(e));
	write_note(out, "p class=\"dim\"", caveat_text(e));
}
