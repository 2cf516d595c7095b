// SPDX-License-Identifier: MIT
#include "commands/stat/compare.h"
#include "commands/stat/json.h"
#include "commands/stat/labels.h"
#include "common/support/array.h"
#include "view/metric.h"
#include "view/text.h"

#include <math.h>

/* Where the rows go: to .json unless that is NULL, and otherwise to the table. */
struct rows {
	struct json *json;
	struct grid grid;
};

static void json_ratio(struct json *json, const char *name, struct ratio ratio)
{
	json_object(json, NULL);
	json_string(json, "name", name);
	json_number(json, "ratio", ratio.value);
	json_number(json, "low", ratio.value - ratio.margin);
	json_number(json, "high", ratio.value + ratio.margin);
	json_close(json);
}

/* The table shows the means multiplied by @scale. */
static void add_row(struct rows *rows, const char *name, const struct figure *a,
		    const struct figure *b, double scale)
{
	struct ratio ratio = figure_ratio(a, b);
	struct grid *grid = &rows->grid;

	if (rows->json) {
		json_ratio(rows->json, name, ratio);
		return;
	}
	grid_add(grid, "%s", name);
	grid_add(grid, "%s",
		 a->runs ? number_cell(figure_mean(a) * scale).text : missing_value_label(a));
	grid_add(grid, "%s", number_cell(figure_mean(b) * scale).text);
	grid_add(grid, isnan(ratio.value) ? "-" : "%.3f", ratio.value);
	grid_add_unless(isnan(ratio.margin), grid, "+- %.3f", ratio.margin);
	if (figure_coverage(a) < SHOWN_AS_WHOLE || figure_coverage(b) < SHOWN_AS_WHOLE)
		grid_add(grid, "counted for %.2f%% and %.2f%% of the time",
			 100 * figure_coverage(a), 100 * figure_coverage(b));
	else
		grid_add(grid, "%s",
			 fabs(ratio.value - 1) <= ratio.margin ? "no detectable difference" : "");
}

static void add_metrics(struct grid *grid, const struct run_totals sides[2], size_t g)
{
	const struct core_kind *kind = sides[0].groups[g].kind;
	const struct metric_list *metrics = shown_metrics(kind);

	for_each_item(metric, metrics->metrics, metrics->count) {
		if (!group_has_metric(&sides[0].groups[g], metric))
			continue;
		grid_add(grid, "%*s%s", metric_indent(metric), "", metric->name);
		for (int side = 0; side < 2; side++)
			grid_add(grid, "%s",
				 metric_cell(metric,
					     group_metric(&sides[side], &sides[side].groups[g],
							  metric, NULL))
					 .text);
		grid_headings(grid, "||");
	}
}

static void add_rows(struct rows *rows, const struct stat_job *job,
		     const struct run_totals sides[2])
{
	add_row(rows, "elapsed ms", &sides[0].elapsed, &sides[1].elapsed, 1e3);
	for (size_t g = 0; g < sides[0].group_count; g++) {
		const struct source_group *a = &sides[0].groups[g], *b = &sides[1].groups[g];

		for (size_t i = 0; i < a->kind->events.count; i++) {
			const struct event *event = &a->kind->events.events[i];
			SCOPED_BUFFER(label);

			if (!count_is_shown(job, a, i) && !count_is_shown(job, b, i))
				continue;
			add_event_label(&label, job, a->kind, event);
			if (!rows->json && *event_unit(event))
				buffer_add(&label, " %s", event_unit(event));
			add_row(rows, buffer_text(&label), &a->figures[i], &b->figures[i],
				event_scale(event));
		}
		if (!rows->json)
			add_metrics(&rows->grid, sides, g);
	}
}

static void print_as_json(const struct stat_job *job, const struct run_totals sides[2])
{
	struct json json = { .out = job->out };

	json_object(&json, NULL);
	json_stat_totals(&json, "a", job, &sides[0]);
	json_stat_totals(&json, "b", job, &sides[1]);
	json_array(&json, "ratios");
	add_rows(&(struct rows){ .json = &json }, job, sides);
	json_close(&json);
	json_close(&json);
}

static void print_as_table(const struct stat_job *job, const struct run_totals sides[2])
{
	struct rows rows = { .grid.alignment = "lrrrll" };

	print_safely(job->out, "\n A: %s\n", sides[0].subject);
	print_safely(job->out, " B: %s\n", sides[1].subject);
	fprintf(job->out,
		" Means of %u runs each, in turn, on the %s backend; no suffix means %s\n\n",
		sides[1].elapsed.runs, backend_label(job), plain_modes_label(job->request));
	grid_headings(&rows.grid, "|A|B|B / A|95%|");
	add_rows(&rows, job, sides);
	grid_print(&rows.grid, job->out, " ");
}

void print_stat_comparison(const struct stat_job *job, const struct run_totals sides[2])
{
	if (job->request->json)
		print_as_json(job, sides);
	else
		print_as_table(job, sides);
}
