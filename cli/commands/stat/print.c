// SPDX-License-Identifier: MIT
#include "commands/stat/print.h"
#include "analysis/count/hint.h"
#include "commands/stat/comment.h"
#include "commands/stat/labels.h"
#include "common/support/array.h"
#include "view/metric.h"
#include "view/text.h"

#include <math.h>

static void start_row(struct grid *grid, const struct stat_job *job,
		      const struct run_totals *totals, const struct source_group *group, int cpus)
{
	SCOPED_BUFFER(text);

	if (totals->at)
		buffer_add(&text, "%12.6f  ", totals->at);
	if (job->request->grouping >= BY_CORE)
		buffer_add(&text, "%-10s %3d", group->label, cpus ?: group->cpus);
	else
		buffer_add(&text, "%s", group->label);
	if (group->cgroup)
		buffer_add(&text, " %s", group->cgroup);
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
	start_row(grid, job, totals, group, figure->cpus);
	grid_add(grid, "%16s", value_cell(job->request, event, figure).text);
	grid_add(grid, "%s", event_unit(event));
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
		const struct metric_list *metrics = job->request->metric_only ?
							    shown_metrics(group->kind) :
							    &group->kind->metrics;

		for_each_item(metric, metrics->metrics, metrics->count) {
			struct rawpmu_error reason = { 0 };

			if (!group_has_metric(group, metric))
				continue;
			start_row(&grid, job, totals, group, 0);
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
	fputs(grid.count && !totals->at && !job->request->metric_only ? "\n" : "", job->out);
	grid_print(&grid, job->out, "");
}

static void print_runs(FILE *out, const struct figure *elapsed, const double *run_seconds)
{
	fputs("\n       # Table of individual measurements:\n", out);
	for (unsigned int run = 0; run < elapsed->runs; run++)
		fprintf(out, "%18.9f (%+.9f)\n", run_seconds[run],
			run_seconds[run] - figure_mean(elapsed));
	fputs("\n       # Final result:", out);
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

void print_stat_table(const struct stat_job *job, const struct run_totals *totals,
		      const double *run_seconds)
{
	struct grid grid = { .alignment = "lrlllll" };

	for_each_item(group, totals->groups, totals->group_count)
		for (size_t i = 0; i < group->kind->events.count; i++)
			if (count_is_shown(job, group, i))
				add_event_row(&grid, job, totals, group, i);
	if (totals->at && job->request->clear_screen)
		fputs("\033[H\033[2J", job->out);
	if (!totals->at)
		print_safely(job->out,
			     "\n Performance counter stats for '%s' (%u run%s, %s backend; no "
			     "suffix means %s):\n\n",
			     totals->subject, totals->elapsed.runs,
			     totals->elapsed.runs == 1 ? "" : "s", backend_label(job),
			     plain_modes_label(job->request));
	grid_print(&grid, job->out, "");
	print_metrics(job, totals);
	if (run_seconds)
		print_runs(job->out, &totals->elapsed, run_seconds);
	if (!totals->at)
		print_closing(job, totals);
}

void print_raw_counts(const struct stat_job *job)
{
	for (size_t s = 0; s < job->counting.source_count; s++) {
		const struct source *source = job->counting.sources[s];

		for (size_t i = 0; i < source->kind->events.count; i++) {
			const struct tally *tally = &source->tallies[i];
			SCOPED_BUFFER(label);

			if (!tally->supported)
				continue;
			add_event_label(&label, job, source->kind, &source->kind->events.events[i]);
			if (source->cpu != ANY_CPU)
				buffer_add(&label, ": %d", source->cpu);
			print_safely(stderr, "%s%s: %.0f %.0f %.0f\n",
				     prints_rows(job->request) ? "# " : "", buffer_text(&label),
				     tally->count, tally->enabled, tally->running);
		}
	}
}

static void print_comments(const char *lines)
{
	while (*lines) {
		int length = (int)strcspn(lines, "\n");

		fprintf(stderr, "# %.*s\n", length, lines);
		lines += length + !!lines[length];
	}
}

void print_stat_notes(const struct stat_job *job)
{
	if (prints_rows(job->request))
		print_comments(buffer_text(&job->counting.notes));
	else
		print_lines(job->out, " Note: ", buffer_text(&job->counting.notes));
}
