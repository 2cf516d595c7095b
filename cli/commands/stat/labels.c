// SPDX-License-Identifier: MIT
#include "commands/stat/labels.h"
#include "common/support/text.h"

#include <math.h>
#include <string.h>

const char *backend_label(const struct stat_job *job)
{
	if (!job->used_module)
		return "perf";
	return job->used_perf ? "module and perf" : "module";
}

const char *plain_modes_label(const struct stat_request *request)
{
	if (!request->modes)
		return "user and kernel";
	return request->modes == MODE_USER ? "user mode" : "kernel mode";
}

void add_event_label(struct buffer *label, const struct stat_job *job, const struct core_kind *kind,
		     const struct event *event)
{
	const char *unit = kind->catalog.cpu.unit;
	bool names_unit = has_prefix(event->name, unit) && event->name[strlen(unit)] == '/';

	if (job->counting.kind_count > 1 && event_is_of_core_type(event) && !names_unit)
		buffer_add(label, "%s/%s/", unit, event->name);
	else
		buffer_add(label, "%s", event->name);
	if (event->modes != (job->request->modes ?: MODE_USER | MODE_KERNEL) &&
	    !strpbrk(event->name, ":/") && !event_is_clock(event))
		buffer_add(label, ":%s", modes_name(event->modes));
}

const char *missing_value_label(const struct figure *figure)
{
	return figure->supported ? "<not counted>" : "<not supported>";
}

struct cell value_cell(const struct stat_request *request, const struct event *event,
		       const struct figure *figure)
{
	double scale = event_scale(event), value = figure_mean(figure) * scale;
	int decimals = request->perf_json ? 6 : floor(scale) != scale ? 2 : 0;
	struct cell cell;

	if (!figure->runs)
		snprintf(cell.text, sizeof(cell.text), "%s", missing_value_label(figure));
	else if (decimals || request->separator || request->plain_numbers)
		snprintf(cell.text, sizeof(cell.text), "%.*f", decimals,
			 scale == 1 ? round(value) : value);
	else
		cell = count_cell(llround(value));
	return cell;
}

bool count_is_shown(const struct stat_job *job, const struct source_group *group, size_t index)
{
	const struct stat_request *request = job->request;
	const struct figure *figure = &group->figures[index];

	if (figure->elsewhere || request->metric_only ||
	    (request->hide_zeros && figure->runs && !figure->sum))
		return false;
	/* A thread's software events are shown only under the first kind, which counted them. */
	return event_is_of_core_type(&group->kind->events.events[index]) || request->of_cpus ||
	       group->kind == job->counting.kinds;
}

const struct metric_list *shown_metrics(const struct core_kind *kind)
{
	return kind->metrics.count ? &kind->metrics : &kind->implied;
}

int metric_indent(const struct metric *metric)
{
	return metric->level ? 2 * ((int)metric->level - 1) : 0;
}
