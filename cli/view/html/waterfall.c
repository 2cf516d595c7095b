// SPDX-License-Identifier: MIT
#include "view/html/waterfall.h"
#include "analysis/flow/flow.h"
#include "os/memory.h"
#include "view/html/page.h"
#include "view/pass.h"

enum { SLOWEST_DRAWN = 3, BAR_PIXELS = 330 };

/* A stage starts where the one before ended, and a hop's own stages where the hop starts. */
static void place_bars(const struct captured_region *region, const int64_t *ns, double *starts)
{
	double outer = 0, inner = 0;

	for (unsigned int row = 1; row < region->rows; row++) {
		double length = ns[row] == RAWPMU_NO_COUNT ? 0 : (double)ns[row];
		bool is_inner = region->inner_rows & BIT(row);

		starts[row] = is_inner ? inner : outer;
		inner = starts[row] + (is_inner ? length : 0);
		outer += is_inner ? 0 : length;
	}
}

static bool is_wait(const struct flow *flow, unsigned int row)
{
	for_each_item(hop, flow->hops, flow->hop_count)
		if (hop->wait_row == row)
			return true;
	return false;
}

/* @ns has each row's time. */
static void draw_waterfall(FILE *out, const struct captured_region *region, const char *caption,
			   const int64_t *ns)
{
	double starts[MAX_ROWS] = { 0 }, least = 0, most = 1;

	place_bars(region, ns, starts);
	for (unsigned int row = 1; row < region->rows; row++) {
		double end = starts[row] + (ns[row] == RAWPMU_NO_COUNT ? 0 : (double)ns[row]);

		least = MIN(least, end);
		most = MAX(most, end);
	}
	fputs("<figure class=\"waterfall\">", out);
	element(out, "figcaption", caption);
	fputs("<table>\n", out);
	for (unsigned int row = 1; row < region->rows; row++) {
		double length = ns[row] == RAWPMU_NO_COUNT ? 0 : (double)ns[row],
		       scale = (BAR_PIXELS - 1) / (most - least);
		bool is_inner = region->inner_rows & BIT(row);

		fputs("<tr>", out);
		element(out, is_inner ? "th class=\"inner\"" : "th", row_name(region, row));
		element(out, "td", count_cell(ns[row]).text);
		fprintf(out,
			"<td><svg width=\"%d\" height=\"11\"><rect class=\"%s\" x=\"%.1f\" "
			"width=\"%.1f\" height=\"11\"/></svg></td></tr>\n",
			BAR_PIXELS,
			is_wait(region->flow, row) ? "wait" :
			is_inner		   ? "plain" :
						     "work",
			(starts[row] + MIN(length, 0) - least) * scale,
			ns[row] == RAWPMU_NO_COUNT ? 0 : MAX(MAX(length, -length) * scale, 1));
	}
	fputs("</table></figure>\n", out);
}

void draw_waterfalls(FILE *out, const struct summary *summary, const struct worst *worst)
{
	const struct captured_region *region = summary->region;
	SCOPED_TEXT(typical, format_text("Typical: %s, with the median of each stage",
					 time_cell((double)summary->series->percentiles[0]).text));
	int64_t ns[MAX_ROWS] = { 0 };

	element(out, "h3", "Waterfall, in nanoseconds");
	fputs("<div class=\"plots\">", out);
	for (unsigned int row = 0; row < region->rows; row++)
		ns[row] = series_at(summary, row, 0)->percentiles[0];
	draw_waterfall(out, region, typical, ns);
	for (size_t i = 0; i < MIN(worst->count, SLOWEST_DRAWN); i++) {
		const struct kept_pass *pass = worst->passes[i];
		SCOPED_TEXT(values, attached_text(region, pass->attached));
		SCOPED_TEXT(caption,
			    format_text("%s: %s, tag %s%s%s", i ? "Next slowest" : "Slowest",
					time_cell((double)pass->values[0]).text,
					tag_cell(pass->tag).text, *values ? ", " : "", values));

		for (unsigned int row = 0; row < region->rows; row++)
			ns[row] = pass->values[(size_t)row * region->columns];
		draw_waterfall(out, region, caption, ns);
	}
	fputs("</div>\n", out);
}
