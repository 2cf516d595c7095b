// SPDX-License-Identifier: MIT
#include "commands/stat/json.h"
#include "analysis/count/hint.h"
#include "commands/stat/labels.h"
#include "view/metric.h"

#include <math.h>

static void json_event(struct json *json, const struct event *event, const struct figure *figure)
{
	/* The clocks stay in nanoseconds here. */
	const char *unit = event_is_clock(event) ? "ns" : event_unit(event);
	double scale = event_is_clock(event) ? 1 : event_scale(event);

	json_object(json, NULL);
	json_string(json, "event", event->name);
	json_string(json, "native", *event->native ? event->native : NULL);
	json_string(json, "modes", modes_name(event->modes));
	json_number(json, "value", round(figure_mean(figure)) * scale);
	json_string(json, "unit", *unit ? unit : NULL);
	json_number(json, "standard_error", figure_error(figure) * scale);
	json_number(json, "coverage", figure_coverage(figure));
	json_bool(json, "scaled", figure->scaled);
	json_string(json, "reason",
		    figure->runs      ? NULL :
		    figure->supported ? "not counted" :
					"not supported");
	json_close(json);
}

static void json_group(struct json *json, const struct stat_job *job,
		       const struct run_totals *totals, const struct source_group *group)
{
	const struct core_kind *kind = group->kind;
	const struct metric_list *metrics = shown_metrics(kind);

	json_object(json, NULL);
	json_string(json, "name", *group->label ? group->label : NULL);
	json_string(json, "cgroup", group->cgroup);
	json_string(json, "core_type", kind->catalog.cpu.hybrid ? kind->catalog.cpu.unit : NULL);
	json_count(json, "cpus", group->cpus ? group->cpus : RAWPMU_NO_COUNT);
	json_array(json, "counters");
	for (size_t i = 0; i < kind->events.count; i++)
		if (count_is_shown(job, group, i))
			json_event(json, &kind->events.events[i], &group->figures[i]);
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < metrics->count; i++) {
		struct rawpmu_error reason = { 0 };

		if (!group_has_metric(group, &metrics->metrics[i]))
			continue;
		json_metric_value(json, &metrics->metrics[i],
				  group_metric(totals, group, &metrics->metrics[i], &reason),
				  &reason);
	}
	json_close(json);
	json_close(json);
}

void json_stat_totals(struct json *json, const char *key, const struct stat_job *job,
		      const struct run_totals *totals)
{
	SCOPED_BUFFER(evidence);
	struct hint hint = find_hint(totals, &evidence);

	json_object(json, key);
	json_string(json, "subject", totals->subject);
	json_string(json, "backend", backend_label(job));
	json_bool(json, "emulated", job->counting.kinds->catalog.cpu.emulated);
	json_count(json, "runs", totals->elapsed.runs);
	json_number(json, "at_seconds", totals->at ? totals->at : NAN);
	json_number(json, "elapsed_seconds", figure_mean(&totals->elapsed));
	json_number(json, "user_seconds", figure_mean(&totals->user));
	json_number(json, "system_seconds", figure_mean(&totals->system));
	json_array(json, "groups");
	for (size_t i = 0; i < totals->group_count; i++)
		json_group(json, job, totals, &totals->groups[i]);
	json_close(json);
	json_string(json, "hint", hint.limit);
	json_lines(json, "notes", buffer_text(&job->counting.notes));
	json_close(json);
}
