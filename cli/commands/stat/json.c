// SPDX-License-Identifier: MIT
#include "commands/stat/stat.h"

static void json_event(struct json *json, const struct event *event, const struct figure *figure)
{
	json_object(json, NULL);
	json_string(json, "event", event->name);
	json_string(json, "native", *event->native ? event->native : NULL);
	json_string(json, "modes", modes_name(event->modes));
	json_number(json, "value", __builtin_round(mean_of(figure)));
	json_string(json, "unit", is_clock(event) ? "ns" : NULL);
	json_number(json, "standard_error", error_of(figure));
	json_number(json, "coverage", coverage_of(figure));
	json_bool(json, "scaled", figure->scaled);
	json_string(json, "reason",
		    figure->runs      ? NULL :
		    figure->supported ? "not counted" :
					"not supported");
	json_close(json);
}

static void json_group(struct json *json, const struct stat_job *job, const struct results *results,
		       const struct group *group)
{
	const struct kind *kind = group->kind;
	const struct metric_list *metrics = kind->metrics.count ? &kind->metrics : &kind->implied;

	json_object(json, NULL);
	json_string(json, "name", *group->label ? group->label : NULL);
	json_string(json, "core_type", kind->catalog.cpu.hybrid ? kind->catalog.cpu.unit : NULL);
	json_count(json, "cpus", group->cpus ? group->cpus : RAWPMU_NO_COUNT);
	json_array(json, "counters");
	for (size_t i = 0; i < kind->events.count; i++)
		if (is_shown(job, group, i))
			json_event(json, &kind->events.events[i], &group->figures[i]);
	json_close(json);
	json_array(json, "metrics");
	for (size_t i = 0; i < metrics->count; i++) {
		struct rawpmu_error reason = { 0 };

		json_metric_value(json, &metrics->metrics[i],
				  group_metric(results, group, &metrics->metrics[i], &reason),
				  &reason);
	}
	json_close(json);
	json_close(json);
}

void json_results(struct json *json, const char *key, const struct stat_job *job,
		  const struct results *results)
{
	struct hint hint = find_hint(job, results);

	json_object(json, key);
	json_string(json, "subject", results->subject);
	json_string(json, "backend", backend_of(job));
	json_bool(json, "emulated", job->kinds->catalog.cpu.emulated);
	json_count(json, "runs", results->elapsed.runs);
	json_number(json, "at_seconds", results->at ? results->at : __builtin_nan(""));
	json_number(json, "elapsed_seconds", mean_of(&results->elapsed));
	json_number(json, "user_seconds", mean_of(&results->user));
	json_number(json, "system_seconds", mean_of(&results->system));
	json_array(json, "groups");
	for (size_t i = 0; i < results->count; i++)
		json_group(json, job, results, &results->groups[i]);
	json_close(json);
	json_string(json, "hint", hint.kind);
	json_lines(json, "notes", job->notes);
	json_close(json);
}
