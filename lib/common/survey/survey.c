// SPDX-License-Identifier: MIT
#include "common/survey/survey.h"
#include "common/events/list.h"
#include "common/metrics/select.h"
#include "common/placement/search.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <limits.h>
#include <string.h>

bool is_survey_request(const char *text, unsigned int *turn)
{
	uint64_t number;

	if (!text || !has_prefix(text, SURVEY_REQUEST) ||
	    !parse_unsigned(text + strlen(SURVEY_REQUEST), 10, &number) || number > UINT_MAX)
		return false;
	*turn = number;
	return true;
}

/* Makes a part of each event in @text that is new. One that the CPU lacks is no failure. */
static int add_single_events(struct survey *s, struct catalog *catalog, const char *text,
			     struct rawpmu_error *error)
{
	size_t first = s->events.count;

	if (event_list_parse(catalog, text, MODE_USER, &s->events, NULL) == -ENOMEM)
		return out_of_memory(error);
	for (size_t i = first; i < s->events.count; i++)
		s->parts[s->part_count++] = (struct survey_part){ NULL, i, 1 };
	return 0;
}

/* These two tell slower misses from more, even where the metric's third event has no room. */
static int add_latency_pair(struct survey *s, struct catalog *catalog, struct rawpmu_error *error)
{
	size_t first = s->events.count;
	int result = event_list_parse(catalog, "L1-dcache-miss-cycles,L1-dcache-fills", MODE_USER,
				      &s->events, NULL);

	if (!result)
		s->parts[s->part_count++] = (struct survey_part){ NULL, first, 2 };
	return result == -ENOMEM ? out_of_memory(error) : 0;
}

/* Makes one part of all the inputs of some metrics, if the CPU has them. */
static int add_metric_inputs(struct survey *s, struct catalog *catalog, const char *name,
			     struct rawpmu_error *error)
{
	struct survey_part part = { name, s->events.count, 0 };
	struct metric_list metrics = { 0 };
	struct event_list inputs = { 0 };
	struct rawpmu_error reason;
	int result = metric_list_parse(catalog, name, &metrics, &reason);

	if (!result)
		result = metric_list_add_inputs(&metrics, MODE_USER, &inputs, &reason);
	for (; !result && part.count < inputs.count; part.count++)
		result = event_list_add(&s->events, &inputs.events[part.count], &reason);
	if (part.count || catalog->problem.code)
		s->parts[s->part_count++] = part;
	metric_list_free(&metrics);
	event_list_free(&inputs);
	return result == -ENOMEM ? out_of_memory(error) : 0;
}

int survey_prepare(struct survey *s, struct catalog *catalog, struct rawpmu_error *error)
{
	int result;

	if (s->part_count)
		return 0;
	result = add_single_events(s, catalog, "@tail", error);
	s->fillers = BIT(s->part_count) - 1;
	if (!result)
		result = add_single_events(s, catalog, "@memory,dram-fills", error);
	if (!result)
		result = add_metric_inputs(s, catalog, "l1d-miss-latency", error);
	if (!result)
		result = add_latency_pair(s, catalog, error);
	if (!result)
		result = add_metric_inputs(s, catalog, "topdown", error);
	if (result)
		survey_free(s);
	return result;
}

void survey_remove_events(struct event_list *list)
{
	for (size_t i = list->count; i--;)
		if (list->events[i].surveyed)
			event_list_remove(list, i);
}

/* What the sets are fitted to. */
struct room {
	const struct survey *survey;
	struct event_list *list; /* the program's own events, and then those being tried */
	struct counter_set set;
	bool short_of_memory;
};

/* Puts the events of @parts into the list. Returns false if one cannot be counted at all. */
static bool list_parts(struct room *room, uint32_t parts)
{
	struct event_list *list = room->list;

	survey_remove_events(list);
	for_each_bit(index, parts) {
		const struct survey_part *part = &room->survey->parts[index];

		if (!part->count)
			return false;
		for (size_t i = 0; i < part->count; i++) {
			struct event event = room->survey->events.events[part->first + i];

			if (event_find_same(list->events, list->count, &event, false) >= 0)
				continue;
			if ((room->set.no_kernel && event.modes & MODE_KERNEL) ||
			    (room->set.by_perf && event.needs_module) ||
			    list->count >= RAWPMU_MAX_COUNTERS)
				return false;
			event.preset = 0;
			event.optional = event.surveyed = true;
			room->short_of_memory |= !!event_list_add(list, &event, NULL);
		}
	}
	return true;
}

static bool fits(struct room *room, uint32_t parts)
{
	return list_parts(room, parts) &&
	       place_events(room->list->events, room->list->count, &room->set, 1, NULL);
}

/* Adds to @parts each of @candidates, in order, for which there is still room. */
static uint32_t grow(struct room *room, uint32_t parts, uint32_t candidates)
{
	for_each_bit(index, candidates & ~parts)
		if (fits(room, parts | BIT(index)))
			parts |= BIT(index);
	return parts;
}

/* Makes a set around the first of the @waiting parts. Returns 0 if that fits in no set. */
static uint32_t next_set(struct room *room, uint32_t waiting)
{
	const uint32_t cycles_and_instructions = 3; /* every preset starts with them */
	uint32_t first = waiting & -waiting;

	if (!fits(room, first))
		return 0;
	return grow(room, grow(room, grow(room, first, cycles_and_instructions), waiting),
		    room->survey->fillers);
}

int survey_fill(struct survey *s, struct event_list *list, struct counter_set set,
		struct rawpmu_error *error)
{
	struct room room = { s, list, set, false };
	uint32_t sets[SURVEY_MOST_PARTS] = { 0 };

	/* Finding out by trial would divide the events differently from one turn to the next. */
	if (set.by_perf && read_number_setting(0, "/proc/sys/kernel/nmi_watchdog"))
		room.set = beside_watchdog(set);
	s->sets = s->left_out = 0;
	for (uint32_t waiting = BIT(s->part_count) - 1; waiting;) {
		uint32_t parts = next_set(&room, waiting);

		if (parts)
			sets[s->sets++] = parts;
		else
			s->left_out |= waiting & -waiting;
		waiting &= ~(parts | s->left_out);
	}
	s->sets = MAX(s->sets, 1);
	s->counted = sets[(s->turn - 1) % s->sets];
	list_parts(&room, s->counted);
	return room.short_of_memory ? out_of_memory(error) : 0;
}

const char *survey_part_name(const struct survey *s, unsigned int part)
{
	return s->parts[part].name ?: s->events.events[s->parts[part].first].name;
}

void survey_free(struct survey *s)
{
	event_list_free(&s->events);
	*s = (struct survey){ 0 };
}
