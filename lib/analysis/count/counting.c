// SPDX-License-Identifier: MIT
#include "analysis/count/counting.h"
#include "analysis/system/system.h"
#include "common/events/list.h"
#include "common/support/array.h"

#include <linux/perf_event.h>

static void source_free(struct source *source)
{
	free(source->tallies);
	free(source->reported);
	free(source);
}

int counting_add_source(struct counting *counting, struct core_kind *kind, int cpu,
			struct source **added, struct rawpmu_error *error)
{
	struct source *source = malloc(sizeof(*source));
	size_t events = MAX(kind->events.count, 1);

	if (!source)
		return out_of_memory(error);
	*source = (struct source){ .kind = kind,
				   .cpu = cpu,
				   .tallies = calloc(events, sizeof(*source->tallies)),
				   .reported = calloc(events, sizeof(*source->reported)) };
	if (!source->tallies || !source->reported ||
	    !array_push(counting->sources, counting->source_count, source)) {
		source_free(source);
		return out_of_memory(error);
	}
	*added = source;
	return 0;
}

void counting_free(struct counting *counting)
{
	for (size_t i = 0; i < counting->source_count; i++)
		source_free(counting->sources[i]);
	for (size_t i = 0; i < counting->kind_count; i++) {
		struct core_kind *kind = &counting->kinds[i];

		metric_list_free(&kind->metrics);
		metric_list_free(&kind->implied);
		event_list_free(&kind->events);
		catalog_free(&kind->catalog);
	}
	free(counting->sources);
	free(counting->kinds);
	buffer_free(&counting->notes);
}

bool event_is_clock(const struct event *event)
{
	return event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_TASK_CLOCK) ||
	       event->config == (CONFIG_SOFTWARE | PERF_COUNT_SW_CPU_CLOCK);
}

bool event_is_of_core_type(const struct event *event)
{
	return event->system ? event->system->source == FROM_CORE :
			       !(event->config & CONFIG_SOFTWARE);
}

const char *event_unit(const struct event *event)
{
	return event->system ? event->system->unit : event_is_clock(event) ? "msec" : "";
}

double event_scale(const struct event *event)
{
	return event->system ? event->system->scale : event_is_clock(event) ? 1e-6 : 1;
}
