// SPDX-License-Identifier: MIT
#include "view/report.h"
#include "os/memory.h"
#include "view/flow.h"
#include "view/metric.h"
#include "view/pass.h"
#include "view/provenance.h"

#include <math.h>

enum { BAR_WIDTH = 40 };

static void print_disturbance(FILE *out, const struct report *r)
{
	const struct summary *summary = &r->summary;
	unsigned int unknown = 0;

	if (r->clean)
		fprintf(out, "  %s disturbed passes are left out",
			count_cell((int64_t)report_disturbed(r)).text);
	else if (r->region->flags_known || summary->disturbed)
		fprintf(out, "  %s disturbed (%.2f%%), and included",
			count_cell((int64_t)summary->disturbed).text,
			100.0 * (double)summary->disturbed / (double)MAX(summary->passes, 1));
	else
		fprintf(out, "  the disturbed share is unknown");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++) {
		unknown |= !flag_is_known(r->region, bit) << bit;
		if (summary->flagged[bit])
			fprintf(out, "; %s %s", count_cell((int64_t)summary->flagged[bit]).text,
				flag_name(bit));
	}
	fputc('\n', out);
	if (unknown)
		fprintf(out, "  this backend cannot see: %s\n", flags_text(unknown, WITH_COMMAS));
}

static void add_series(struct grid *grid, const struct report *r, unsigned int row,
		       unsigned int column)
{
	const struct series *series = series_at(&r->summary, row, column);

	grid_add(grid, "%s", column ? "" : row_label(r->region, row));
	grid_add(grid, "%s", column_title(r->region, column));
	grid_add(grid, "%s", count_cell((int64_t)series->count).text);
	grid_add(grid, "%s", count_cell(series->min).text);
	for (size_t p = 0; p < REPORT_PERCENTILES; p++)
		grid_add(grid, "%s", count_cell(series->percentiles[p]).text);
	grid_add(grid, "%s", count_cell(series->max).text);
	grid_add(grid, "%s",
		 series->count || !r->summary.passes ? "" :
		 r->region->first->layout.counters   ? "not counted: no pass has a valid count" :
						       "not counted: the backend has no counters");
}

static void print_percentiles(FILE *out, const struct report *r)
{
	struct grid grid = { .alignment = "llrrrrrrrl" };

	grid_headings(&grid, "||count|min|p50|p90|p99|p99.9|max|");
	for (unsigned int row = 0; row < r->region->rows; row++)
		for (unsigned int column = 0; column < r->region->columns; column++)
			if (!row || !column || series_at(&r->summary, row, column)->count)
				add_series(&grid, r, row, column);
	fputc('\n', out);
	grid_print(&grid, out, "  ");
}

/* Aligns @left columns to the left, then @right columns to the right, then a note to the left. */
static const char *alignment_of(char *letters, size_t left, size_t right)
{
	memset(letters, 'l', left);
	memset(letters + left, 'r', right);
	memcpy(letters + left + right, "l", sizeof("l"));
	return letters;
}

/* A flow shows only its hops, or the table would be too wide. JSON has their stages too. */
static uint64_t rows_with_metrics(const struct captured_region *region)
{
	uint64_t rows = 0;

	for (unsigned int row = 0; row < region->rows; row++)
		if (!region->flow ||
		    (region->counted[row] > BIT(0) && !(region->inner_rows & BIT(row))))
			rows |= BIT(row);
	return rows | BIT(0);
}

static void print_metrics(FILE *out, const struct report *r)
{
	uint64_t rows = rows_with_metrics(r->region);
	char letters[MAX_ROWS + 3];
	struct grid grid = { .alignment = alignment_of(letters, 1, __builtin_popcountll(rows)) };

	if (!r->metrics.count || !r->region->first->layout.counters)
		return;
	grid_headings(&grid, "over all passes");
	grid_add(&grid, "%s", row_label(r->region, 0));
	for_each_bit(row, rows & ~BIT(0))
		grid_add(&grid, "%s", row_name(r->region, row));
	grid_headings(&grid, "");
	for_each_item(metric, r->metrics.metrics, r->metrics.count) {
		struct rawpmu_error reason = { 0 };
		uint64_t passes = 0;

		grid_add(&grid, "%*s%s%s", 2 * (int)MAX(metric->level, 1) - 2, "", metric->name,
			 metric->is_amount ? " a pass" : "");
		for_each_bit(row, rows) {
			struct metric_value value = summary_metric(&r->summary, row, metric,
								   reason.code ? NULL : &reason);

			grid_add(&grid, "%s", metric_cell(metric, value.value).text);
			passes = MAX(passes, value.passes);
		}
		if (passes && passes < r->summary.passes)
			grid_add(&grid, "from %s of them%s%s", count_cell((int64_t)passes).text,
				 reason.code ? "; " : "", reason.text);
		else
			grid_add(&grid, "%s", reason.text);
	}
	fputc('\n', out);
	grid_print(&grid, out, "  ");
}

static void print_histogram(FILE *out, const struct report *r)
{
	struct histogram_row rows[HISTOGRAM_ROWS];
	size_t count = report_histogram(r, rows);
	struct grid grid = { .alignment = "rrl" };

	if (!count)
		return;
	grid_headings(&grid, "from ns|passes|(logarithmic)");
	for (size_t i = 0; i < count; i++) {
		double bar = BAR_WIDTH * log1p((double)rows[i].passes) /
			     log1p((double)r->summary.series->count);

		grid_add(&grid, "%s", count_cell(rows[i].from_ns).text);
		grid_add(&grid, "%s", count_cell((int64_t)rows[i].passes).text);
		grid_add(&grid, "%.*s", (int)ceil(bar), "########################################");
	}
	fputc('\n', out);
	grid_print(&grid, out, "  ");
}

static void print_worst(FILE *out, const struct report *r)
{
	uint64_t columns = counted_columns(r->region, r->worst.passes, r->worst.count);
	char letters[MAX_COLUMNS + 4];
	struct grid grid = { .alignment = alignment_of(letters, 2, __builtin_popcountll(columns)) };

	if (!r->worst.count)
		return;
	grid_headings(&grid, "slowest passes|");
	for_each_bit(column, columns)
		grid_add(&grid, "%s", column_title(r->region, column));
	grid_add(&grid, r->region->attached_count ? "flags and values" : "flags");
	for (size_t i = 0; i < r->worst.count; i++) {
		const struct kept_pass *pass = r->worst.passes[i];
		const char *flags = flags_text(pass->flags, WITH_COMMAS);
		SCOPED_TEXT(values, attached_text(r->region, pass->attached));

		for (unsigned int row = 0; row < r->region->rows; row++) {
			grid_add_unless(row, &grid, "tag %s", tag_cell(pass->tag).text);
			grid_add(&grid, "%s", row_label(r->region, row));
			for_each_bit(column, columns)
				grid_add(&grid, "%s",
					 count_cell(pass->values[row * r->region->columns + column])
						 .text);
			grid_add_unless(row, &grid, "%s%s%s", flags, *flags && *values ? "; " : "",
					values);
		}
	}
	fputc('\n', out);
	grid_print(&grid, out, "  ");
}

void print_report(FILE *out, const struct report *r)
{
	char *lines = provenance(r->capture, r->region, &r->metrics);

	print_safely(out, "%s %s: %s %s in %u run%s, %s dropped\n", region_word(r->region),
		     region_title(r->region), count_cell((int64_t)r->summary.passes).text,
		     passes_word(r->region), r->capture->runs, r->capture->runs == 1 ? "" : "s",
		     dropped_cell(r->region->dropped, r->capture->loss_unknown).text);
	print_lines(out, "  ", lines);
	free(lines);
	print_disturbance(out, r);
	if (r->region->flow)
		print_joins(out, r->region->flow);
	print_percentiles(out, r);
	print_metrics(out, r);
	print_histogram(out, r);
	print_worst(out, r);
}
