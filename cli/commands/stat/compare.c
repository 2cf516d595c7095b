// SPDX-License-Identifier: MIT
/* Two commands side by side. */
#include "analysis/diff/compare.h"
#include "commands/stat/stat.h"

#include <math.h>

struct ratio {
	double value, margin; /* of a 95% interval */
};

/* A ratio's relative variance is the sum of its two sides'. */
static struct ratio ratio_of(const struct figure *a, const struct figure *b)
{
	double value = mean_of(a) > 0 ? mean_of(b) / mean_of(a) : NAN;
	struct estimate old = { 0, pow(error_of(a) * value / mean_of(a), 2), a->runs, false };
	struct estimate new = { 0, pow(error_of(b) / mean_of(a), 2), b->runs, false };

	return (struct ratio){ value, isnan(old.variance + new.variance) ?
					      NAN :
					      change_between(&old, &new).high };
}

static void add_row(struct grid *grid, struct json *json, const char *name, const struct figure *a,
		    const struct figure *b, double scale)
{
	struct ratio ratio = ratio_of(a, b);

	if (json) {
		json_object(json, NULL);
		json_string(json, "name", name);
		json_number(json, "ratio", ratio.value);
		json_number(json, "low", ratio.value - ratio.margin);
		json_number(json, "high", ratio.value + ratio.margin);
		json_close(json);
		return;
	}
	grid_add(grid, "%s", name);
	grid_add(grid, "%s",
		 a->runs      ? number_cell(mean_of(a) * scale).text :
		 a->supported ? "<not counted>" :
				"<not supported>");
	grid_add(grid, "%s", number_cell(mean_of(b) * scale).text);
	grid_add(grid, isnan(ratio.value) ? "-" : "%.3f", ratio.value);
	grid_add_unless(isnan(ratio.margin), grid, "+- %.3f", ratio.margin);
	if (coverage_of(a) < SHOWN_AS_WHOLE || coverage_of(b) < SHOWN_AS_WHOLE)
		grid_add(grid, "counted for %.2f%% and %.2f%% of the time", 100 * coverage_of(a),
			 100 * coverage_of(b));
	else
		grid_add(grid, "%s",
			 fabs(ratio.value - 1) <= ratio.margin ? "no detectable difference" : "");
}

static void add_metrics(struct grid *grid, const struct results sides[2], size_t g)
{
	const struct kind *kind = sides[0].groups[g].kind;
	const struct metric_list *metrics = kind->metrics.count ? &kind->metrics : &kind->implied;

	for_each_item(metric, metrics->metrics, metrics->count) {
		grid_add(grid, "%*s%s", 2 * (int)MAX(metric->level, 1) - 2, "", metric->name);
		for (int side = 0; side < 2; side++)
			grid_add(grid, "%s",
				 metric_cell(metric,
					     group_metric(&sides[side], &sides[side].groups[g],
							  metric, NULL))
					 .text);
		grid_headings(grid, "||");
	}
}

void print_comparison(const struct stat_job *job, const struct results sides[2])
{
	struct json whole = { .out = job->out }, *json = job->json ? &whole : NULL;
	struct grid grid = { .alignment = "lrrrll" };

	if (json) {
		json_object(json, NULL);
		json_results(json, "a", job, &sides[0]);
		json_results(json, "b", job, &sides[1]);
		json_array(json, "ratios");
	} else {
		print_safely(job->out, "\n A: %s\n", sides[0].subject);
		print_safely(job->out, " B: %s\n", sides[1].subject);
		fprintf(job->out,
			" Means of %u runs each, in turn, on the %s backend; no suffix means user "
			"and kernel\n\n",
			sides[1].elapsed.runs, backend_of(job));
		grid_headings(&grid, "|A|B|B / A|95%|");
	}
	add_row(&grid, json, "elapsed ms", &sides[0].elapsed, &sides[1].elapsed, 1e3);
	for (size_t g = 0; g < sides[0].count; g++) {
		const struct group *a = &sides[0].groups[g], *b = &sides[1].groups[g];

		for (size_t i = 0; i < a->kind->events.count; i++)
			if (is_shown(job, a, i))
				add_row(&grid, json,
					event_label(job, a->kind, &a->kind->events.events[i]).text,
					&a->figures[i], &b->figures[i],
					is_clock(&a->kind->events.events[i]) ? 1e-6 : 1);
		if (!json)
			add_metrics(&grid, sides, g);
	}
	while (whole.depth)
		json_close(json);
	grid_print(&grid, job->out, " ");
}
