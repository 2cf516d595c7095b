// SPDX-License-Identifier: MIT
/* The report for people, and the one of -x, whose fields are in perf's order. */
#include "os/output_file.h"
#include "commands/stat/stat.h"
#include "common/support/text.h"

#include <linux/perf_event.h>
#include <math.h>
#include <string.h>

struct comment {
	double value;
	const char *unit;
};

/* An event's comment is the first of these that is about it, and that the events allow. */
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

bool is_clock(const struct event *event)
{
	return event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_TASK_CLOCK) ||
	       event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CPU_CLOCK);
}

static struct comment comment_on(const struct results *results, const struct group *group,
				 size_t index)
{
	struct kind *kind = group->kind;
	int positions[EVENTS_MAX];

	if (is_clock(&kind->events.events[index]))
		return (struct comment){ cpus_utilised(results, group), "CPUs utilized" };
	for (size_t c = 0; c < ARRAY_SIZE(comments); c++) {
		for_each_item(metric, kind->implied.metrics, kind->implied.count)
			/* Each formula names its subject first. */
			if (same_name(metric->name, comments[c].metric) &&
			    !metric_match(metric, kind->events.events, kind->events.count,
					  positions, NULL) &&
			    *positions == (int)index)
				return (struct comment){ comments[c].scale *
								 group_metric(results, group,
									      metric, NULL),
							 comments[c].unit };
	}
	return (struct comment){ NAN, "" };
}

/* As in perf, a name with no suffix counts user and kernel mode. */
struct long_text event_label(const struct stat_job *job, const struct kind *kind,
			     const struct event *event)
{
	bool per_type = job->kind_count > 1 && !(event->config & CONFIG_SOFTWARE);
	bool has_modes = event->modes == (MODE_USER | MODE_KERNEL) || strpbrk(event->name, ":/") ||
			 is_clock(event);
	struct long_text label = { "" };

	append(label.text, sizeof(label.text), "%s%s%s%s%s%s",
	       per_type ? kind->catalog.cpu.unit : "", per_type ? "/" : "", event->name,
	       per_type ? "/" : "", has_modes ? "" : ":",
	       has_modes ? "" : modes_name(event->modes));
	return label;
}

bool is_shown(const struct stat_job *job, const struct group *group, size_t index)
{
	return !(group->kind->events.events[index].config & CONFIG_SOFTWARE) || job->of_cpus ||
	       group->kind == job->kinds;
}

static struct cell value_cell(const struct stat_job *job, const struct event *event,
			      const struct figure *figure)
{
	struct cell cell;

	if (!figure->runs)
		snprintf(cell.text, sizeof(cell.text), "%s",
			 figure->supported ? "<not counted>" : "<not supported>");
	else if (is_clock(event) || job->separator)
		snprintf(cell.text, sizeof(cell.text), "%.*f", is_clock(event) ? 2 : 0,
			 mean_of(figure) / (is_clock(event) ? 1e6 : 1));
	else
		cell = count_cell(llround(mean_of(figure)));
	return cell;
}

static void start_fields(const struct stat_job *job, const struct results *results,
			 const struct group *group)
{
	if (results->at)
		fprintf(job->out, "%16.9f%s", results->at, job->separator);
	if (job->grouping)
		fprintf(job->out, "%s%s", group->label, job->separator);
	if (job->grouping > BY_CPU)
		fprintf(job->out, "%d%s", group->cpus, job->separator);
}

static void print_event_fields(const struct stat_job *job, const struct results *results,
			       const struct group *group, size_t i)
{
	const struct event *event = &group->kind->events.events[i];
	const struct figure *figure = &group->figures[i];
	struct comment comment = comment_on(results, group, i);
	const char *s = job->separator;

	start_fields(job, results, group);
	fprintf(job->out, "%s%s%s%s", value_cell(job, event, figure).text, s,
		is_clock(event) ? "msec" : "", s);
	print_csv(job->out, event_label(job, group->kind, event).text, s);
	if (job->runs > 1)
		fprintf(job->out, "%s%.2f%%", s, fmax(100 * error_of(figure) / mean_of(figure), 0));
	fprintf(job->out, "%s%.0f%s%.2f%s", s, figure->running / MAX(results->elapsed.runs, 1), s,
		figure->supported ? 100 * coverage_of(figure) : 100, s);
	if (isnan(comment.value))
		fprintf(job->out, "%s\n", s);
	else
		fprintf(job->out, "%.2f%s%s\n", comment.value, s,
			comment.unit + (*comment.unit == '%' ? 2 : 0));
}

static void print_fields(const struct stat_job *job, const struct results *results,
			 const struct group *group)
{
	const struct metric_list *metrics = &group->kind->metrics;

	for (size_t i = 0; i < group->kind->events.count; i++)
		if (is_shown(job, group, i))
			print_event_fields(job, results, group, i);
	for_each_item(metric, metrics->metrics, metrics->count) {
		double value = group_metric(results, group, metric, NULL) * metric->scale;

		start_fields(job, results, group);
		for (int field = 0; field < 5 + (job->runs > 1); field++)
			fputs(job->separator, job->out);
		if (!isnan(value))
			fprintf(job->out, "%.2f", value);
		fprintf(job->out, "%s%s%s%s\n", job->separator, metric->unit,
			*metric->unit ? "  " : "", metric->name);
	}
}

static void start_row(struct grid *grid, const struct stat_job *job, const struct results *results,
		      const struct group *group)
{
	char text[96] = "";

	if (results->at)
		append(text, sizeof(text), "%12.6f  ", results->at);
	append(text, sizeof(text), job->grouping > BY_CPU ? "%-10s %3d" : "%s", group->label,
	       group->cpus);
	grid_add(grid, "%s", text);
}

static void add_event_row(struct grid *grid, const struct stat_job *job,
			  const struct results *results, const struct group *group, size_t i)
{
	const struct event *event = &group->kind->events.events[i];
	const struct figure *figure = &group->figures[i];
	struct comment comment = comment_on(results, group, i);

	start_row(grid, job, results, group);
	grid_add(grid, "%16s", value_cell(job, event, figure).text);
	grid_add(grid, "%s", is_clock(event) ? "msec" : "");
	grid_add(grid, "%s", event_label(job, group->kind, event).text);
	grid_add_unless(isnan(comment.value), grid, "# %8.2f%s%s", comment.value,
			*comment.unit == '%' ? "" : " ", comment.unit);
	grid_add_unless(!isfinite(error_of(figure) / mean_of(figure)), grid, "( +- %5.2f%% )",
			100 * error_of(figure) / mean_of(figure));
	grid_add_unless(!(coverage_of(figure) < SHOWN_AS_WHOLE), grid, "(%.2f%%)",
			100 * coverage_of(figure));
}

static void print_metrics(const struct stat_job *job, const struct results *results)
{
	struct grid grid = { .alignment = "llrl" };

	for (const struct group *group = results->groups; group < results->groups + results->count;
	     group++) {
		for (size_t i = 0; i < group->kind->metrics.count; i++) {
			const struct metric *metric = &group->kind->metrics.metrics[i];
			struct rawpmu_error reason = { 0 };

			start_row(&grid, job, results, group);
			grid_add(&grid, "%s%s%*s%s",
				 job->kind_count > 1 ? group->kind->catalog.cpu.unit : "",
				 job->kind_count > 1 ? "  " : "",
				 2 * (int)MAX(metric->level, 1) - 2, "", metric->name);
			grid_add(&grid, "%s",
				 metric_cell(metric, group_metric(results, group, metric, &reason))
					 .text);
			grid_add(&grid, "%s", reason.text);
		}
	}
	fputs(grid.count && !results->at ? "\n" : "", job->out);
	grid_print(&grid, job->out, "");
}

const char *backend_of(const struct stat_job *job)
{
	return job->used_module && job->used_perf ? "module and perf" :
	       job->used_module			  ? "module" :
						    "perf";
}

static void print_closing(const struct stat_job *job, const struct results *results)
{
	struct hint hint = find_hint(job, results);

	fprintf(job->out, "\n%18.9f", mean_of(&results->elapsed));
	if (results->elapsed.runs > 1)
		fprintf(job->out, " +- %.9f", error_of(&results->elapsed));
	fputs(" seconds time elapsed\n", job->out);
	if (results->user.runs)
		fprintf(job->out, "\n%18.9f seconds user\n%18.9f seconds sys\n",
			mean_of(&results->user), mean_of(&results->system));
	fputc('\n', job->out);
	if (hint.kind)
		fprintf(job->out, " Hint: %s (%s).\n Next: %s -- COMMAND\n", hint.kind,
			hint.figures, hint.next);
}

void print_notes(const struct stat_job *job)
{
	print_lines(job->separator && job->out != stderr ? stderr : job->out,
		    job->separator ? "# " : " Note: ", job->notes);
}

void print_results(const struct stat_job *job, const struct results *results)
{
	struct grid grid = { .alignment = "lrlllll" };

	for (const struct group *group = results->groups; group < results->groups + results->count;
	     group++) {
		if (job->separator)
			print_fields(job, results, group);
		for (size_t i = 0; !job->separator && i < group->kind->events.count; i++)
			if (is_shown(job, group, i))
				add_event_row(&grid, job, results, group, i);
	}
	if (job->separator)
		return;
	if (!results->at)
		print_safely(job->out,
			     "\n Performance counter stats for '%s' (%u run%s, %s backend; no "
			     "suffix means user and kernel):\n\n",
			     results->subject, results->elapsed.runs,
			     results->elapsed.runs == 1 ? "" : "s", backend_of(job));
	grid_print(&grid, job->out, "");
	print_metrics(job, results);
	if (!results->at)
		print_closing(job, results);
}
