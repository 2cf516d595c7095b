// SPDX-License-Identifier: MIT
#include "commands/stat/reshape.h"
#include "analysis/system/system.h"
#include "common/placement/counters.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

static bool group_fits(const struct core_kind *kind, unsigned int group)
{
	struct counter_set counters = beside_watchdog(module_counters(&kind->catalog.cpu, true));
	struct event_list members = { 0 };
	bool fits;

	for_each_item(event, kind->events.events, kind->events.count)
		if (event->group == group && event_is_hardware(event))
			push(members.events, members.count, *event);
	fits = !members.count || (members.count <= RAWPMU_MAX_COUNTERS &&
				  place_events(members.events, members.count, &counters, 1, NULL));
	event_list_free(&members);
	return fits;
}

static bool has_row_for_each_part(const struct event *event, const struct stat_request *request)
{
	if (!event->system)
		return false;
	if (event->system->source == FROM_TRACEPOINTS)
		return strpbrk(event->name, "*?[");
	/* A metric needs the sum. */
	if (event_is_uncore(event))
		return request->grouping == BY_CPU && !request->metrics;
	return event->system->part_count > 1;
}

static void add_row_of_part(struct event_list *rows, struct system *system, struct event event,
			    const struct system_part *part)
{
	struct system_event single = *event.system;
	const char *terms = strchr(event.name, '/');
	SCOPED_TEXT(name, single.source == FROM_TRACEPOINTS ? format_text("%s", part->name) :
			  terms ? format_text("%s%s", part->name, terms) :
				  format_text("%s/%s/", part->name, event.name));
	struct rawpmu_error error;

	single.parts = allocate(1, sizeof(*part));
	single.parts[0] = *part;
	single.part_count = 1;
	copy_text(event.name, sizeof(event.name), name);
	if (system_adopt(system, &single, &event, &error))
		die_of(&error);
	push(rows->events, rows->count, event);
}

void reshape_events(struct core_kind *kind, const struct stat_request *request)
{
	struct event_list rows = { .serial = kind->events.serial };

	for_each_item(typed, kind->events.events, kind->events.count) {
		struct event event = *typed;

		if (event.modifiers & MODIFIER_WEAK && event.group &&
		    !group_fits(kind, event.group))
			event.group = 0;
		if (has_row_for_each_part(&event, request)) {
			for_each_item(part, event.system->parts, event.system->part_count)
				add_row_of_part(&rows, system_of(&kind->catalog), event, part);
		} else if (!event.system || event.system->source != FROM_OTHER_CORE) {
			push(rows.events, rows.count, event);
		}
	}
	event_list_free(&kind->events);
	kind->events = rows;
}
