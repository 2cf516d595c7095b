// SPDX-License-Identifier: MIT
#include "commands/stat/labels.h"

#include <string.h>

const char *backend_label(const struct stat_job *job)
{
	if (!job->used_module)
		return "perf";
	return job->used_perf ? "module and perf" : "module";
}

void add_event_label(struct buffer *label, const struct stat_job *job, const struct core_kind *kind,
		     const struct event *event)
{
	if (job->counting.kind_count > 1 && !(event->config & CONFIG_SOFTWARE))
		buffer_add(label, "%s/%s/", kind->catalog.cpu.unit, event->name);
	else
		buffer_add(label, "%s", event->name);
	if (event->modes != (MODE_USER | MODE_KERNEL) && !strpbrk(event->name, ":/") &&
	    !event_is_clock(event))
		buffer_add(label, ":%s", modes_name(event->modes));
}

const char *missing_value_label(const struct figure *figure)
{
	return figure->supported ? "<not counted>" : "<not supported>";
}

bool event_is_shown(const struct stat_job *job, const struct core_kind *kind, size_t index)
{
	return !(kind->events.events[index].config & CONFIG_SOFTWARE) || job->request->of_cpus ||
	       kind == job->counting.kinds;
}

const struct metric_list *shown_metrics(const struct core_kind *kind)
{
	return kind->metrics.count ? &kind->metrics : &kind->implied;
}

int metric_indent(const struct metric *metric)
{
	return metric->level ? 2 * ((int)metric->level - 1) : 0;
}
