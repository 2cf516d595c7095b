// SPDX-License-Identifier: MIT
#include "view/explanation.h"
#include "common/support/array.h"
#include "os/memory.h"
#include "view/cause_text.h"
#include "view/pass.h"
#include "view/pattern_text.h"
#include "view/provenance.h"
#include "view/queueing.h"
#include "view/text.h"

/* With more, as after a survey, and in a flow, the table leaves out counts that hardly change. */
enum { MOST_COLUMNS_SHOWN = 12 };

static bool shows_every_count(const struct captured_region *region)
{
	return region->flow ? !region->first->layout.counters :
			      region->columns <= MOST_COLUMNS_SHOWN;
}

static bool is_shown(const struct explanation *e, unsigned int column, int64_t typical,
		     int64_t tail)
{
	if (typical == RAWPMU_NO_COUNT)
		return false;
	return !column || shows_every_count(e->typical.region) ||
	       (tail != RAWPMU_NO_COUNT &&
		fabs((double)tail - (double)typical) > fabs((double)typical) / 5);
}

static void add_topdown(struct grid *grid, const struct topdown *topdown)
{
	for_each_item(row, topdown->rows, topdown->count) {
		grid_add(grid, "%s", row == topdown->rows ? "top-down" : "");
		grid_add(grid, "%s", row->name);
		grid_add(grid, "%.1f%%", 100 * row->typical);
		grid_add(grid, "%.1f%%", 100 * row->tail);
		grid_add(grid, "%+.1f", 100 * (row->tail - row->typical));
	}
}

static void print_comparison(const struct explanation *e)
{
	const struct captured_region *region = e->typical.region;
	struct grid grid = { .alignment = "llrrr" };

	grid_headings(&grid, "medians||typical|tail|change");
	for (unsigned int i = 0; i < region->rows * region->columns; i++) {
		unsigned int row = i / region->columns, column = i % region->columns;
		int64_t typical = e->typical.series[i].percentiles[AT_MEDIAN],
			tail = e->tail.series[i].percentiles[AT_MEDIAN];

		if (!is_shown(e, column, typical, tail))
			continue;
		grid_add(&grid, "%s", column ? "" : row_label(region, row));
		grid_add(&grid, "%s", column_title(region, column));
		grid_add(&grid, "%s", count_cell(typical).text);
		grid_add(&grid, "%s", count_cell(tail).text);
		grid_add(&grid, "%s%s", tail > typical ? "+" : "",
			 tail == typical || tail == RAWPMU_NO_COUNT ?
				 "" :
				 count_cell(tail - typical).text);
	}
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++) {
		if (flag_is_known(region, bit) && !e->typical.flagged[bit] &&
		    BIT(bit) > RAWPMU_PREEMPTED)
			continue;
		grid_add(&grid, "%s", bit ? "" : "passes");
		grid_add(&grid, "%s", flag_name(bit));
		if (!flag_is_known(region, bit)) {
			grid_headings(&grid, "unknown|unknown|");
			continue;
		}
		grid_add(&grid, "%.2f%%", 100 * flag_share(&e->typical, bit));
		grid_add(&grid, "%.2f%%", 100 * flag_share(&e->tail, bit));
		grid_headings(&grid, "");
	}
	add_topdown(&grid, &e->topdown);
	putchar('\n');
	grid_print(&grid, stdout, "  ");
	if (!shows_every_count(region))
		puts("  Counts that change by less than a fifth are left out.");
}

/* Prints an item of a list, after the @heading if it is the first, and frees its @text. */
static void print_item(const char *heading, size_t index, char *text)
{
	SCOPED_TEXT(lead, format_text("  %zu. ", index + 1));

	if (!index)
		printf("\n  %s\n", heading);
	print_paragraph(stdout, lead, text);
	free(text);
}

static void print_note(char *text)
{
	if (*text) {
		putchar('\n');
		print_paragraph(stdout, "  ", text);
	}
	free(text);
}

void print_explanation(const struct capture *capture, const struct explanation *e)
{
	const struct captured_region *region = e->typical.region;
	SCOPED_TEXT(lines, provenance(capture, region, NULL));

	print_safely(stdout, "%s %s: %s %s, %s dropped\n", region_word(region),
		     region_title(region), count_cell((int64_t)e->typical.passes).text,
		     passes_word(region),
		     dropped_cell(region->dropped, capture->loss_unknown).text);
	print_lines(stdout, "  ", lines);
	if (e->set_aside)
		printf("  the first %s passes of each thread are set aside as warm-up\n",
		       count_cell((int64_t)e->set_aside).text);
	if (e->tail.passes) {
		printf("  the tail is the %s %s from %s, which is %s ns\n",
		       count_cell((int64_t)e->tail.passes).text, passes_word(region),
		       percentile_name(e->percentile).text, count_cell(e->threshold_ns).text);
		if (e->is_kept_tail)
			puts("  it can start no lower, since the recorder only sampled faster passes");
		print_comparison(e);
	}
	for (size_t i = 0; i < e->why.findings.count; i++)
		print_item("Likely causes", i, finding_text(e, &e->why.findings.list[i]));
	for (size_t i = 0; i < e->why.kinds.count; i++)
		print_item("Kinds of slow pass", i, kind_text(e, &e->why.kinds.list[i]));
	for (size_t i = 0; i < e->patterns.count; i++)
		print_item("Patterns", i, pattern_text(e, &e->patterns.list[i]));
	print_note(caveat_text(e));
	print_note(verdict_text(e));
}

static void json_medians(struct json *json, const char *key, const struct summary *summary)
{
	const struct captured_region *region = summary->region;
	int64_t values[MAX_ROWS * MAX_COLUMNS];

	if (!summary->passes) {
		json_null(json, key);
		return;
	}
	for (unsigned int i = 0; i < region->rows * region->columns; i++)
		values[i] = summary->series[i].percentiles[AT_MEDIAN];
	json_object(json, key);
	json_unsigned(json, "passes", summary->passes);
	json_pass_values(json, region, values);
	json_object(json, "flag_shares");
	for (unsigned int bit = 0; bit < FLAG_COUNT; bit++)
		json_number(json, flag_name(bit), flag_share(summary, bit));
	json_close(json);
	json_close(json);
}

static void json_causes(struct json *json, const struct explanation *e)
{
	const struct captured_region *region = e->typical.region;

	json_array(json, "causes");
	for_each_item(finding, e->why.findings.list, e->why.findings.count) {
		SCOPED_TEXT(text, finding_text(e, finding));

		json_object(json, NULL);
		json_string(json, "cause", cause_name(finding->cause));
		json_string(json, "stage", row_name(region, finding->row));
		json_number(json, "share", finding->share);
		json_array(json, "interval");
		json_number(json, NULL, finding->low);
		json_number(json, NULL, finding->high);
		json_close(json);
		json_unsigned(json, "passes", MIN(finding->passes, e->tail.passes));
		json_string(json, "event",
			    finding->column ? column_name(region, finding->column) : NULL);
		json_string(json, "confounded_with",
			    finding->rival == CAUSE_UNEXPLAINED ? NULL :
								  cause_name(finding->rival));
		if (finding->cause == CAUSE_QUEUEING)
			json_queueing(json, region->flow, &finding->queueing);
		json_string(json, "text", text);
		json_close(json);
	}
	json_close(json);
}

static void json_kinds(struct json *json, const struct explanation *e)
{
	json_array(json, "kinds");
	for_each_item(kind, e->why.kinds.list, e->why.kinds.count) {
		SCOPED_TEXT(text, kind_text(e, kind));

		json_object(json, NULL);
		json_array(json, "causes");
		for_each_bit(cause, kind->causes)
			json_string(json, NULL, cause_name(cause));
		json_close(json);
		json_string(json, "stage", row_name(e->typical.region, kind->row));
		json_unsigned(json, "passes", kind->passes);
		json_count(json, "ns", kind->median_ns);
		json_string(json, "text", text);
		json_close(json);
	}
	json_close(json);
}

static void json_patterns(struct json *json, const struct explanation *e)
{
	json_array(json, "patterns");
	for_each_item(pattern, e->patterns.list, e->patterns.count) {
		SCOPED_TEXT(text, pattern_text(e, pattern));

		json_object(json, NULL);
		json_string(json, "pattern", pattern_name(pattern->kind));
		json_number(json, "share", pattern->share);
		if (pattern->kind == PATTERN_VALUE && pattern->value.name) {
			SCOPED_TEXT(condition, value_condition(pattern));

			json_string(json, "where", *condition ? condition : NULL);
		}
		json_string(json, "percentile",
			    percentile_name(pattern->other_tail ? pattern->other_tail :
								  e->percentile)
				    .text);
		json_string(json, "text", text);
		json_close(json);
	}
	json_close(json);
}

static void json_topdown(struct json *json, const struct topdown *topdown)
{
	json_array(json, "topdown");
	for_each_item(row, topdown->rows, topdown->count) {
		json_object(json, NULL);
		json_string(json, "name", row->name);
		json_number(json, "typical", row->typical);
		json_number(json, "tail", row->tail);
		json_close(json);
	}
	json_close(json);
}

void json_explanation(struct json *json, const struct capture *capture, const struct explanation *e)
{
	static const char *const verdicts[] = {
		[TAIL_EXPLAINED] = "explained",
		[TAIL_UNEXPLAINED] = "unexplained",
		[TAIL_NONE] = "no-tail",
		[TAIL_TOO_FEW] = "too-few-passes",
	};
	const struct captured_region *region = e->typical.region;
	SCOPED_TEXT(advice, e->verdict == TAIL_EXPLAINED ? caveat_text(e) : verdict_text(e));

	json_object(json, NULL);
	json_provenance(json, capture, region, NULL);
	json_string(json, "verdict", verdicts[e->verdict]);
	json_string(json, "percentile", percentile_name(e->percentile).text);
	json_count(json, "threshold_ns", e->threshold_ns);
	json_unsigned(json, "set_aside", e->set_aside);
	json_causes(json, e);
	json_kinds(json, e);
	json_patterns(json, e);
	json_string(json, "advice", advice);
	json_string(json, "next_preset", e->verdict == TAIL_UNEXPLAINED ? next_preset(e) : NULL);
	json_medians(json, "typical", &e->typical);
	json_medians(json, "tail", &e->tail);
	json_topdown(json, &e->topdown);
	json_close(json);
}
