// SPDX-License-Identifier: MIT
#include "commands/stat/rows.h"
#include "commands/stat/comment.h"
#include "commands/stat/labels.h"
#include "os/memory.h"
#include "view/escape.h"
#include "view/json.h"

#include <math.h>

static const char *const group_keys[] = {
	[BY_THREAD] = "thread",	  [BY_CPU] = "cpu", [BY_CORE] = "core",	    [BY_CACHE] = "cache",
	[BY_CLUSTER] = "cluster", [BY_DIE] = "die", [BY_SOCKET] = "socket", [BY_NODE] = "node",
};

/* One line, in either form. */
struct row {
	FILE *out;
	const char *separator; /* NULL for JSON */
	bool started;
};

static void write_json_string(FILE *out, const char *text)
{
	json_string(&(struct json){ .out = out }, NULL, text);
}

/* Scripts match perf's spacing of JSON with patterns, so that is kept too. */
static void start_field(struct row *row, const char *key)
{
	if (row->separator) {
		fputs(row->started ? row->separator : "", row->out);
	} else {
		fputs(row->started ? ", " : "{", row->out);
		write_json_string(row->out, key);
		fputs(" : ", row->out);
	}
	row->started = true;
}

static void PRINTF(3) add_number(struct row *row, const char *key, const char *format, ...)
{
	va_list arguments;

	start_field(row, key);
	va_start(arguments, format);
	vfprintf(row->out, format, arguments);
	va_end(arguments);
}

/* For the report's own words and figures, which a field holds as they are. */
static void add_text(struct row *row, const char *key, const char *text)
{
	start_field(row, key);
	if (row->separator)
		fputs(text, row->out);
	else
		write_json_string(row->out, text);
}

static void add_name(struct row *row, const char *key, const char *name)
{
	add_text(row, key, row->separator ? "" : name);
	if (row->separator)
		print_csv(row->out, name, row->separator);
}

static void end_row(const struct row *row)
{
	fputs(row->separator ? "\n" : row->started ? "}\n" : "{}\n", row->out);
}

static struct row start_row(const struct stat_job *job, const struct run_totals *totals,
			    const struct source_group *group, int cpus)
{
	const struct stat_request *request = job->request;
	struct row row = { .out = job->out, .separator = request->separator };

	if (totals->at)
		add_number(&row, "interval", "%.9f", totals->at);
	else if (request->summary && row.separator && !request->unmarked_summary)
		add_text(&row, NULL, "summary");
	if (request->grouping == BY_THREAD)
		add_name(&row, "thread", group->label);
	else if (request->grouping == BY_CPU && !row.separator)
		add_text(&row, "cpu", group->label + strlen("CPU"));
	else if (request->grouping)
		add_text(&row, group_keys[request->grouping], group->label);
	if (request->grouping >= BY_CORE)
		add_number(&row, "counters", "%d", cpus ?: group->cpus);
	return row;
}

static struct cell metric_text(double value, int decimals)
{
	struct cell cell = { "" };

	if (!isnan(value))
		snprintf(cell.text, sizeof(cell.text), "%.*f", decimals, value);
	return cell;
}

static void end_with_metric(struct row *row, double value, const char *unit)
{
	if (row->separator || *unit) {
		add_text(row, "metric-value",
			 !row->separator && isnan(value) ?
				 "none" :
				 metric_text(value, row->separator ? 2 : 6).text);
		add_text(row, "metric-unit", unit);
	}
	end_row(row);
}

static void print_event(const struct stat_job *job, const struct run_totals *totals,
			const struct source_group *group, size_t i)
{
	const struct event *event = &group->kind->events.events[i];
	const struct figure *figure = &group->figures[i];
	struct comment comment = comment_on(totals, group, i);
	struct row row = start_row(job, totals, group, figure->cpus);
	SCOPED_BUFFER(label);

	add_event_label(&label, job, group->kind, event);
	/* Scripts search for <not counted>, so its bracket is not escaped. */
	add_number(&row, "counter-value", row.separator ? "%s" : "\"%s\"",
		   value_cell(job->request, event, figure).text);
	add_text(&row, "unit", event_unit(event));
	add_name(&row, "event", buffer_text(&label));
	if (group->cgroup)
		add_name(&row, "cgroup", group->cgroup);
	if (job->request->runs > 1)
		add_number(&row, "variance", "%.2f%s",
			   fmax(100 * figure_error(figure) / figure_mean(figure), 0),
			   row.separator ? "%" : "");
	add_number(&row, "event-runtime", "%.0f", figure->running / MAX(totals->elapsed.runs, 1));
	add_number(&row, "pcnt-running", "%.2f",
		   figure->supported ? 100 * figure_coverage(figure) : 100);
	/* In a field, perf leaves the "% " off a unit. */
	end_with_metric(&row, comment.value,
			isnan(comment.value) ? "" : comment.unit + (*comment.unit == '%' ? 2 : 0));
}

/* The caller frees the text. */
static char *metric_title(const struct stat_job *job, const struct core_kind *kind,
			  const struct metric *metric)
{
	bool by_kind = job->request->metric_only && job->counting.kind_count > 1;

	return format_text("%s%s%s%s%s", metric->unit, *metric->unit ? "  " : "",
			   by_kind ? kind->catalog.cpu.unit : "", by_kind ? "/" : "", metric->name);
}

/* A metric's line leaves an event's fields empty, and fills in the comment. */
static void print_metrics(const struct stat_job *job, const struct run_totals *totals,
			  const struct source_group *group)
{
	for_each_item(metric, group->kind->metrics.metrics, group->kind->metrics.count) {
		SCOPED_TEXT(title, metric_title(job, group->kind, metric));
		struct row row;

		if (!group_has_metric(group, metric))
			continue;
		row = start_row(job, totals, group, 0);
		for (int field = 0; row.separator && field < 3; field++)
			start_field(&row, NULL);
		if (group->cgroup)
			add_name(&row, "cgroup", group->cgroup);
		for (int field = 0; row.separator && field < 2 + (job->request->runs > 1); field++)
			start_field(&row, NULL);
		end_with_metric(&row, group_metric(totals, group, metric, NULL) * metric->scale,
				title);
	}
}

/* The events of these groups, an event at a time, and then their metrics. */
static void print_block(const struct stat_job *job, const struct run_totals *totals,
			const struct source_group *groups, size_t count)
{
	size_t most = 0;

	for_each_item(group, groups, count)
		most = MAX(most, group->kind->events.count);
	for (size_t i = 0; i < most; i++)
		for_each_item(group, groups, count)
			if (i < group->kind->events.count && count_is_shown(job, group, i))
				print_event(job, totals, group, i);
	for_each_item(group, groups, count)
		print_metrics(job, totals, group);
}

/* The group of @kind that has the label and the cgroup of @like, or NULL. With no @kind, any. */
static const struct source_group *first_alike(const struct run_totals *totals,
					      const struct source_group *like,
					      const struct core_kind *kind)
{
	for_each_item(group, totals->groups, totals->group_count)
		if ((!kind || group->kind == kind) && group->cgroup == like->cgroup &&
		    !strcmp(group->label, like->label))
			return group;
	return NULL;
}

/* A column for each metric of each type of core. With no @group, they hold the titles. */
static void end_with_columns(struct row *row, const struct stat_job *job,
			     const struct run_totals *totals, const struct source_group *group)
{
	for_each_item(kind, job->counting.kinds, job->counting.kind_count) {
		const struct source_group *own = group ? first_alike(totals, group, kind) : NULL;
		const struct metric_list *metrics = shown_metrics(kind);

		for_each_item(metric, metrics->metrics, metrics->count) {
			SCOPED_TEXT(title, metric_title(job, kind, metric));
			double value = own ? group_metric(totals, own, metric, NULL) : NAN;

			if (!group)
				add_text(row, NULL, title);
			else if (row->separator || !isnan(value))
				add_text(row, title, metric_text(value * metric->scale, 2).text);
		}
	}
	if (row->separator)
		start_field(row, NULL);
	end_row(row);
}

static void print_headings(const struct stat_job *job, const struct run_totals *totals)
{
	const struct stat_request *request = job->request;
	struct row row = { .out = job->out, .separator = request->separator };

	if (totals->at)
		add_text(&row, NULL, "time");
	if (request->grouping)
		add_text(&row, NULL,
			 request->grouping == BY_THREAD ? "comm-pid" :
							  group_keys[request->grouping]);
	if (request->grouping >= BY_CORE)
		add_text(&row, NULL, "ctrs");
	if (request->cgroup_count)
		add_text(&row, NULL, "cgroup");
	end_with_columns(&row, job, totals, NULL);
}

static void print_only_metrics(const struct stat_job *job, const struct run_totals *totals)
{
	static bool has_headings;

	if (job->request->separator && !has_headings)
		print_headings(job, totals);
	has_headings = true;
	for_each_item(group, totals->groups, totals->group_count) {
		struct row row;

		if (group != first_alike(totals, group, NULL))
			continue;
		row = start_row(job, totals, group, 0);
		if (group->cgroup)
			add_name(&row, "cgroup", group->cgroup);
		end_with_columns(&row, job, totals, group);
	}
}

void print_stat_rows(const struct stat_job *job, const struct run_totals *totals)
{
	/* perf lists CPUs and threads under each event, but events under each core or socket. */
	bool by_event = job->request->grouping == BY_CPU || job->request->grouping == BY_THREAD;
	const struct source_group *groups = totals->groups;

	if (job->request->metric_only) {
		print_only_metrics(job, totals);
		return;
	}
	for (size_t first = 0, end = 1; first < totals->group_count; first = end++) {
		while (by_event && end < totals->group_count &&
		       groups[end].cgroup == groups[first].cgroup)
			end++;
		print_block(job, totals, &groups[first], end - first);
	}
}
