// SPDX-License-Identifier: MIT
#include "commands/stat/print.h"
#include "analysis/count/hint.h"
#include "commands/stat/labels.h"
#include "common/metrics/evaluate.h"
#include "common/support/array.h"
#include "common/support/text.h"
#include "view/escape.h"
#include "view/metric.h"
#include "view/text.h"

#include <math.h>

/* What follows the '#' on an event's line. */
struct comment {
	double value;
	const char *unit;
};

/* An event's comment is the first of these metrics that is about it and has its inputs. */
static const struct {
	const char *metric, *unit;
	double scale;
} comments[] = {
	{ "ipc", "insn per cycle", 1 },
	{ "branch-miss-ratio", "% of all branches", 100 },
	{ "branch-mpki", "per 1000 instructions", 1 },
	{ "cache-miss-ratio", "% of all cache refs", 100 },
	{ "cache-mpki", "per 1000 instructions", 1 },
	{ "l1d-miss-ratio", "% of all L1-dcache accesses", 100 },
	{ "l1d-mpki", "per 1000 instructions", 1 },
	{ "llc-miss-ratio", "% of all LL-cache accesses", 100 },
	{ "icache-mpki", "per 1000 instructions", 1 },
	{ "dtlb-mpki", "per 1000 instructions", 1 },
	{ "itlb-mpki", "per 1000 instructions", 1 },
	{ "frontend-stall-share", "% frontend cycles idle", 100 },
	{ "backend-stall-share", "% backend cycles idle", 100 },
};

/* Whether the metric is about the event at @index, which its formula then names first. */
static bool is_about(const struct metric *metric, const struct event_list *events, size_t index)
{
	int positions[EVENTS_MAX];

	return !metric_match(metric, events->events, events->count, positions, NULL) &&
	       *positions == (int)index;
}

static struct comment comment_on(const struct run_totals *totals, const struct source_group *group,
				 size_t index)
{
	const struct core_kind *kind = group->kind;

	if (event_is_clock(&kind->events.events[index]))
		return (struct comment){ cpus_utilised(totals, group), "CPUs utilized" };
	for (size_t c = 0; c < ARRAY_SIZE(comments); c++) {
		for_each_item(metric, kind->implied.metrics, kind->implied.count) {
			double value;

			if (!same_name(metric->name, comments[c].metric) ||
			    !is_about(metric, &kind->events, index))
				continue;
			value = group_metric(totals, group, metric, NULL);
			return (struct comment){ comments[c].scale * value, comments[c].unit };
		}
	}
	return (struct comment){ NAN, "" };
}

static struct cell value_cell(const struct stat_job *job, const struct event *event,
			      const struct figure *figure)
{
	struct cell cell;

	if (!figure->runs)
		snprintf(cell.text, sizeof(cell.text), "%s", missing_value_label(figure));
	else if (event_is_clock(event) || job->request->separator)
		snprintf(cell.text, sizeof(cell.text), "%.*f", event_is_clock(event) ? 2 : 0,
			 figure_mean(figure) / (event_is_clock(event) ? 1e6 : 1));
	else
		cell = count_cell(llround(figure_mean(figure)));
	return cell;
}

static void start_fields(const struct stat_job *job, const struct run_totals *totals,
			 const struct source_group *group)
{
	if (totals->at)
		fprintf(job->out, "%16.9f%s", totals->at, job->request->separator);
	if (job->request->grouping)
		fprintf(job->out, "%s%s", group->label, job->request->separator);
	if (job->request->grouping > BY_CPU)
		fprintf(job->out, "%d%s", group->cpus, job->request->separator);
}

static void print_event_fields(const struct stat_job *job, const struct run_totals *totals,
			       const struct source_group *group, size_t i)
{
	const struct event *event = &group->kind->events.events[i];
	const struct figure *figure = &group->figures[i];
	struct comment comment = comment_on(totals, group, i);
	const char *s = job->request->separator;
	SCOPED_BUFFER(label);

	add_event_label(&label, job, group->kind, event);
	start_fields(job, totals, group);
	fprintf(job->out, "%s%s%s%s", value_cell(job, event, figure).text, s,
		event_is_clock(event) ? "msec" : "", s);
	print_csv(job->out, buffer_text(&label), s);
	if (job->request->runs > 1)
		fprintf(job->out, "%s%.2f%%", s,
			fmax(100 * figure_error(figure) / figure_mean(figure), 0));
	fprintf(job->out, "%s%.0f%s%.2f%s", s, figure->running / MAX(totals->elapsed.runs, 1), s,
		figure->supported ? 100 * figure_coverage(figure) : 100, s);
	if (isnan(comment.value))
		fprintf(job->out, "%s\n", s);
	else /* In a field, perf leaves the "% " off a unit. */
		fprintf(job->out, "%.2f%s%s\n", comment.value, s,
			comment.unit + (*comment.unit == '%' ? 2 : 0));
}

static void print_fields(const struct stat_job *job, const struct run_totals *totals,
			 const struct source_group *group)
{
	const struct metric_list *metrics = &group->kind->metrics;

	for (size_t i = 0; i < group->kind->events.count; i++)
		if (event_is_shown(job, group->kind, i))
			print_event_fields(job, totals, group, i);
	for_each_item(metric, metrics->metrics, metrics->count) {
		double value = group_metric(totals, group, metric, NULL) * metric->scale;

		start_fields(job, totals, group);
		/* A metric's line leaves an event's fields empty, and fills in the comment. */
		for (int field = 0; field < 5 + (job->request->runs > 1); field++)
			fputs(job->request->separator, job->out);
		if (!isnan(value))
			fprintf(job->out, "%.2f", value);
		fprintf(job->out, "%s%s%s%s\n", job->request->separator, metric->unit,
			*metric->unit ? "  " : "", metric->name);
	}
}

static void start_row(struct grid *grid, const struct stat_job *job,
		      const struct run_totals *totals, const struct source_group *group)
{
	SCOPED_BUFFER(text);

	if (totals->at)
		buffer_add(&text, "%12.6f  ", totals->at);
	if (job->request->grouping > BY_CPU)
		buffer_add(&text, "%-10s %3d", group->label, group->cpus);
	else
		buffer_add(&text, "%s", group->label);
	grid_add(grid, "%s", buffer_text(&text));
}

static void add_event_row(struct grid *grid, const struct stat_job *job,
			  const struct run_totals *totals, const struct source_group *group,
			  size_t i)
{
	const struct event *event = &group->kind->events.events[i];
	const struct figure *figure = &group->figures[i];
	struct comment comment = comment_on(totals, group, i);
	SCOPED_BUFFER(label);

	add_event_label(&label, job, group->kind, event);
	start_row(grid, job, totals, group);
	grid_add(grid, "%16s", value_cell(job, event, figure).text);
	grid_add(grid, "%s", event_is_clock(event) ? "msec" : "");
	grid_add(grid, "%s", buffer_text(&label));
	grid_add_unless(isnan(comment.value), grid, "# %8.2f%s%s", comment.value,
			*comment.unit == '%' ? "" : " ", comment.unit);
	grid_add_unless(!isfinite(figure_error(figure) / figure_mean(figure)), grid,
			"( +- %5.2f%% )", 100 * figure_error(figure) / figure_mean(figure));
	grid_add_unless(!(figure_coverage(figure) < SHOWN_AS_WHOLE), grid, "(%.2f%%)",
			100 * figure_coverage(figure));
}

static void print_metrics(const struct stat_job *job, const struct run_totals *totals)
{
	struct grid grid = { .alignment = "llrl" };

	for_each_item(group, totals->groups, totals->group_count) {
		for (size_t i = 0; i < group->kind->metrics.count; i++) {
			const struct metric *metric = &group->kind->metrics.metrics[i];
			struct rawpmu_error reason = { 0 };

			start_row(&grid, job, totals, group);
			grid_add(&grid, "%s%s%*s%s",
				 job->counting.kind_count > 1 ? group->kind->catalog.cpu.unit : "",
				 job->counting.kind_count > 1 ? "  " : "", metric_indent(metric),
				 "", metric->name);
			grid_add(&grid, "%s",
				 metric_cell(metric, group_metric(totals, group, metric, &reason))
					 .text);
			grid_add(&grid, "%s", reason.text);
		}
	}
	fputs(grid.count && !totals->at ? "\n" : "", job->out);
	grid_print(&grid, job->out, "");
}

static void print_closing(const struct stat_job *job, const struct run_totals *totals)
{
	SCOPED_BUFFER(evidence);
	struct hint hint = find_hint(totals, &evidence);

	fprintf(job->out, "\n%18.9f", figure_mean(&totals->elapsed));
	if (totals->elapsed.runs > 1)
		fprintf(job->out, " +- %.9f", figure_error(&totals->elapsed));
	fputs(" seconds time elapsed\n", job->out);
	if (totals->user.runs)
		fprintf(job->out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
			figure_mean(&totals->user), figure_mean(&totals->system));
	fputc('\n', job->out);
	if (hint.limit)
		fprintf(job->out, " Hint: %s (%s).\n Next: %s -- COMMAND\n", hint.limit,
			buffer_text(&evidence), hint.next);
}

static void print_table(const struct stat_job *job, const struct run_totals *totals)
{
	struct grid grid = { .alignment = "lrlllll" };

	for_each_item(group, totals->groups, totals->group_count)
		for (size_t i = 0; i < group->kind->events.count; i++)
			if (event_is_shown(job, group->kind, i))
				add_event_row(&grid, job, totals, group, i);
	if (!totals->at)
		print_safely(job->out,
			     "\n Performance counter stats for '%s' (%u run%s, %s backend; no "
			     "suffix means user and kernel):\n\n",
			     totals->subject, totals->elapsed.runs,
			     totals->elapsed.runs == 1 ? "" : "s", backend_label(job));
	grid_print(&grid, job->out, "");
	print_metrics(job, totals);
	if (!totals->at)
		print_closing(job, totals);
}

void print_stat_totals(const struct stat_job *job, const struct run_totals *totals)
{
	if (!job->request->separator) {
		print_table(job, totals);
		return;
	}
	for_each_item(group, totals->groups, totals->group_count)
		print_fields(job, totals, group);
}

void print_stat_notes(const struct stat_job *job)
{
	if (job->request->separator)
		print_lines(stderr, "# ", buffer_text(&job->counting.notes));
	else
		print_lines(job->out, " Note: ", buffer_text(&job->counting.notes));
}
