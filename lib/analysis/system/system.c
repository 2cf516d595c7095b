// SPDX-License-Identifier: MIT
#include "analysis/system/system.h"
#include "common/support/array.h"

/* System events get configs from here up, which no software event has. */
#define FIRST_CONFIG (CONFIG_SOFTWARE | BIT(32))

void system_free(struct system *system)
{
	for (size_t i = 0; i < system->event_count; i++) {
		free(system->events[i]->parts);
		free(system->events[i]);
	}
	free(system->events);
	uncore_table_free(&system->uncore);
	pmu_list_free(&system->pmus);
}

int system_read_pmus(struct system *system, struct rawpmu_error *error)
{
	if (system->has_read_pmus || !system->pmu_directory)
		return 0;
	system->has_read_pmus = true;
	return pmu_list_read(&system->pmus, system->pmu_directory, error);
}

static bool same_part(const struct system_part *a, const struct system_part *b)
{
	return a->type == b->type && a->breakpoint_type == b->breakpoint_type &&
	       !strcmp(a->name, b->name) && !memcmp(a->configs, b->configs, sizeof(a->configs));
}

static bool same_system_event(const struct system_event *a, const struct system_event *b)
{
	if (a->source != b->source || a->part_count != b->part_count || a->scale != b->scale)
		return false;
	for (size_t i = 0; i < a->part_count; i++)
		if (!same_part(&a->parts[i], &b->parts[i]))
			return false;
	return true;
}

/* Two spellings of one event get one config, which is how a metric finds its inputs. */
int system_adopt(struct system *system, struct system_event *found, struct event *event,
		 struct rawpmu_error *error)
{
	struct system_event *copy;
	size_t index = 0;

	while (index < system->event_count && !same_system_event(system->events[index], found))
		index++;
	if (index < system->event_count) {
		system->events[index]->is_named |= found->is_named;
		free(found->parts);
	} else if ((copy = malloc(sizeof(*copy))) &&
		   array_push(system->events, system->event_count, copy)) {
		*copy = *found;
	} else {
		free(copy);
		free(found->parts);
		return out_of_memory(error);
	}
	event->system = system->events[index];
	event->config = FIRST_CONFIG + index;
	event->pmu_count = (unsigned int)event->system->part_count;
	return 0;
}
