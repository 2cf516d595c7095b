// SPDX-License-Identifier: MIT
/*
 * Most events only need a counter from a set, and a bipartite matching places those exactly. The
 * others also need an extra MSR, a neighbouring counter or the pass of their group. A depth-first
 * search decides for them, and the matching prunes it.
 */
#include "common/placement/place.h"

#include <stdlib.h>
#include <string.h>

enum { FIXED_SLOT = 32, SLOTS = 48, FREE = -1, MERGED = -2, OPEN = -1 };

/* Proving that n passes are too few can take exponential time. Past this, n + 1 are tried. */
#define WORK_LIMIT 20000000

struct choice {
	int pass, way, pair_at; /* each OPEN until the search decides it */
	int assignment; /* pass * SLOTS + slot */
};

struct search {
	const struct event *events;
	size_t count;
	const struct counter_set *set;
	int passes;
	long work_left;
	struct choice choices[EVENTS_MAX];
	uint64_t
		visited[EVENTS_MAX]; /* for each pass, the slots that this augmentation has tried */
	int16_t holders[]; /* for each assignment: an event, FREE or MERGED */
};

static uint32_t open_counters(const struct counter_set *set)
{
	return set->gp & ~set->cycles_only;
}

static uint32_t pair_starts(const struct counter_set *set)
{
	return open_counters(set) & open_counters(set) >> 1 & 0x55555555;
}

static uint64_t slots_for(const struct search *s, size_t i)
{
	const struct event *event = &s->events[i];
	const struct choice *choice = &s->choices[i];
	uint64_t slots = 0;

	if (event->paired)
		return choice->pair_at == OPEN ? pair_starts(s->set) : BIT(choice->pair_at);
	for (int way = 0; way < (int)event->way_count; way++)
		if (choice->way == OPEN || choice->way == way)
			slots |= event->ways[way].counters & open_counters(s->set);
	if (event->config == CONFIG_CYCLES_AMD &&
	    (!s->set->cycles_modes || s->set->cycles_modes == event->modes))
		slots |= s->set->cycles_only;
	if (event->fixed >= 0 && s->set->fixed >> event->fixed & 1)
		slots |= BIT(FIXED_SLOT + event->fixed);
	return slots;
}

static void take_seat(struct search *s, size_t i, int assignment)
{
	s->holders[assignment] = (int16_t)i;
	s->choices[i].assignment = assignment;
}

/* Kuhn's algorithm. A counter that can do nothing else is taken before one that can. */
static bool augment(struct search *s, size_t i)
{
	uint64_t slots = slots_for(s, i), special = ~(uint64_t)open_counters(s->set);
	int pass = s->choices[i].pass, first = pass == OPEN ? 0 : pass;
	int last = pass == OPEN ? s->passes - 1 : pass;

	s->work_left -= last - first + 1;
	for (pass = first; pass <= last; pass++) {
		for (int round = 0; round < 2; round++) {
			for_each_bit(slot, slots & (round ? ~special : special)) {
				if (s->holders[pass * SLOTS + (int)slot] != FREE)
					continue;
				take_seat(s, i, pass * SLOTS + (int)slot);
				return true;
			}
		}
	}
	for (pass = first; pass <= last; pass++) {
		for_each_bit(slot, slots) {
			int assignment = pass * SLOTS + (int)slot;

			if (s->visited[pass] & BIT(slot) || s->holders[assignment] == MERGED)
				continue;
			s->visited[pass] |= BIT(slot);
			if (augment(s, s->holders[assignment])) {
				take_seat(s, i, assignment);
				return true;
			}
		}
	}
	return false;
}

static bool match(struct search *s)
{
	for (int assignment = 0; assignment < s->passes * SLOTS; assignment++)
		s->holders[assignment] = FREE;
	s->work_left -= s->passes;
	for (size_t i = 0; i < s->count; i++)
		if (s->choices[i].pair_at != OPEN)
			s->holders[s->choices[i].pass * SLOTS + s->choices[i].pair_at + 1] = MERGED;
	for (size_t i = 0; i < s->count; i++) {
		memset(s->visited, 0, s->passes * sizeof(*s->visited));
		if (!augment(s, i))
			return false;
	}
	return true;
}

static bool uses_extra(const struct event *event)
{
	return event->way_count && event->ways[0].extra_msr;
}

static bool needs_decision(const struct event *event)
{
	return uses_extra(event) || event->paired || event->group;
}

/* Checks event @i's choice against the earlier ones. */
static bool consistent(const struct search *s, size_t i)
{
	const struct event *event = &s->events[i];
	const struct choice *choice = &s->choices[i];

	for (size_t j = 0; j < i; j++) {
		const struct event *other = &s->events[j];
		bool together = s->choices[j].pass == choice->pass;

		if (event->group && other->group == event->group && !together)
			return false;
		if (together && uses_extra(event) && uses_extra(other) &&
		    other->ways[s->choices[j].way].extra_msr ==
			    event->ways[choice->way].extra_msr &&
		    other->extra_value != event->extra_value)
			return false;
	}
	return true;
}

/* Unused passes are all alike, so only the first of them is tried. */
static bool decide(struct search *s, size_t i, int passes_used)
{
	const struct event *event;
	struct choice *choice;
	uint64_t options;

	while (i < s->count && !needs_decision(&s->events[i]))
		i++;
	if (i == s->count)
		return true;
	event = &s->events[i];
	choice = &s->choices[i];
	options = event->paired	    ? pair_starts(s->set) :
		  uses_extra(event) ? BIT(event->way_count) - 1 :
				      1;

	for (choice->pass = 0; choice->pass < MIN(passes_used + 1, s->passes); choice->pass++) {
		for_each_bit(option, options) {
			choice->pair_at = event->paired ? (int)option : OPEN;
			choice->way = uses_extra(event) ? (int)option : OPEN;
			if (s->work_left > 0 && consistent(s, i) && match(s) &&
			    decide(s, i + 1, MAX(passes_used, choice->pass + 1)))
				return true;
		}
	}
	*choice = (struct choice){ OPEN, OPEN, OPEN, 0 };
	return false;
}

static uint32_t lowest_msr(const struct event *event)
{
	uint32_t msr = UINT32_MAX;

	for (size_t way = 0; way < event->way_count; way++)
		msr = MIN(msr, event->ways[way].extra_msr);
	return msr;
}

/*
 * The matching knows nothing of MSRs and pairs, so the search would find these bounds the hard way.
 */
static unsigned int least_passes(const struct event *events, size_t count,
				 const struct counter_set *set)
{
	unsigned int least = 1, pairs = 0, pair_room = __builtin_popcount(pair_starts(set));

	for (size_t i = 0; i < count; i++) {
		unsigned int values = 0;

		pairs += events[i].paired;
		for (size_t j = 0; j <= i && uses_extra(&events[i]); j++) {
			bool rival = uses_extra(&events[j]) &&
				     events[j].way_count <= events[i].way_count &&
				     lowest_msr(&events[j]) == lowest_msr(&events[i]);

			for (size_t k = 0; k < j && rival; k++)
				rival = !uses_extra(&events[k]) ||
					events[k].extra_value != events[j].extra_value;
			values += rival;
		}
		if (values)
			least = MAX(least,
				    (values + events[i].way_count - 1) / events[i].way_count);
	}
	return pair_room ? MAX(least, (pairs + pair_room - 1) / pair_room) : least;
}

static void report_assignments(const struct search *s, struct assignment *assignments)
{
	for (size_t i = 0; i < s->count; i++) {
		const struct event *event = &s->events[i];
		const struct way *way = &event->ways[MAX(s->choices[i].way, 0)];
		unsigned int slot = s->choices[i].assignment % SLOTS;
		bool fixed = slot >= FIXED_SLOT;

		assignments[i] = (struct assignment){
			.round = s->choices[i].assignment / SLOTS,
			.index = slot % FIXED_SLOT,
			.fixed = fixed,
			.extra_msr = fixed ? 0 : way->extra_msr,
			.config = fixed ? event->config : way->config,
		};
	}
}

unsigned int place_events(const struct event *events, size_t count, const struct counter_set *set,
			  unsigned int max_rounds, struct assignment *assignments)
{
	unsigned int limit = MIN(max_rounds, MAX(count, 1)), found = 0;
	struct search *s = malloc(sizeof(*s) + (size_t)limit * SLOTS * sizeof(*s->holders));

	if (!s)
		return 0;
	s->events = events;
	s->count = count;
	s->set = set;
	for (s->passes = (int)least_passes(events, count, set); s->passes <= (int)limit;
	     s->passes++) {
		for (size_t i = 0; i < count; i++)
			s->choices[i] = (struct choice){ OPEN, OPEN, OPEN, 0 };
		s->work_left = WORK_LIMIT;
		if (match(s) && decide(s, 0, 0)) {
			found = s->passes;
			break;
		}
	}
	if (found && assignments)
		report_assignments(s, assignments);
	free(s);
	return found;
}
