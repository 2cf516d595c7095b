// SPDX-License-Identifier: MIT
/* What to do about events that do not fit: drop those that may go, and explain the rest. */
#include "common/placement/place.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

struct counter_set module_counters(const struct cpu *cpu, bool all_counters)
{
	struct counter_set set = {
		.gp = all_counters ? cpu->gp : cpu->common_gp,
		.fixed = all_counters ? cpu->fixed : cpu->common_fixed,
		.cycles_only = cpu_is(cpu, ON_AMD) ? cpu->gp & 1 : 0,
	};

	if (cpu->tsx_takes_counter3)
		set.gp &= ~BIT(3);
	return set;
}

struct counter_set beside_watchdog(struct counter_set set)
{
	if (set.fixed & BIT(1))
		set.fixed &= ~BIT(1);
	else if (set.gp)
		set.gp &= ~BIT(31 - __builtin_clz(set.gp));
	return set;
}

static bool fit_together(const struct event *events, size_t count, const struct counter_set *set)
{
	return count <= RAWPMU_MAX_COUNTERS && place_events(events, count, set, 1, NULL);
}

/* Whether event @last fits beside the earlier ones that it gives way to. */
static bool has_room(const struct event_list *list, size_t last, const struct counter_set *set)
{
	const struct event *event = &list->events[last];
	/*
	 * A preset's kernel-mode event has the suffix in its name. One that the user asked for
	 * stays.
	 */
	bool forbidden = set->no_kernel && event->modes & MODE_KERNEL &&
			 (event->optional || strchr(event->name, ':'));
	struct event *rivals = forbidden ? NULL : calloc(last + 1, sizeof(*rivals));
	size_t count = 0;
	bool fits;

	if (!rivals)
		return false;
	for (size_t i = 0; i <= last; i++)
		if (event_is_hardware(&list->events[i]) &&
		    (event->optional || !list->events[i].preset ||
		     list->events[i].preset == event->preset))
			rivals[count++] = list->events[i];
	/* Named events that fill a pass by themselves are no reason to empty a preset. */
	if (!event->optional && !fit_together(rivals, count - 1, set)) {
		count = 0;
		for (size_t i = 0; i <= last; i++)
			if (list->events[i].preset == event->preset)
				rivals[count++] = list->events[i];
	}
	fits = fit_together(rivals, count, set);
	free(rivals);
	return fits;
}

void place_drop_excess(struct event_list *list, const struct counter_set *set,
		       struct buffer *dropped)
{
	for (size_t i = 0; i < list->count;) {
		const struct event *event = &list->events[i];

		if ((!event->preset && !event->optional) || has_room(list, i, set)) {
			i++;
			continue;
		}
		if (event->optional && dropped)
			buffer_add_item(dropped, event->name);
		event_list_remove(list, i);
	}
}

void place_trim(struct event_list *list, const struct counter_set *set, char *dropped, size_t size)
{
	SCOPED_BUFFER(names);

	place_drop_excess(list, set, &names);
	if (dropped)
		append(dropped, size, "%s", buffer_text(&names));
}

void append_ranges(char *text, size_t size, uint64_t mask)
{
	for (const char *comma = ""; mask; comma = ",") {
		int first = __builtin_ctzll(mask), last = first;

		while (last < 63 && mask & BIT(last + 1))
			last++;
		append(text, size, "%s%d", comma, first);
		if (last > first)
			append(text, size, "-%d", last);
		mask &= mask + BIT(first);
	}
}

/* Leaves a set that does not fit, but would without any one of its members. */
static void shrink_to_clash(struct event_list *clash, const struct counter_set *set)
{
	/* No pass has this many counters, so the rest add nothing. */
	clash->count = MIN(clash->count, 2 * RAWPMU_MAX_COUNTERS + 1);
	for (size_t i = clash->count; i--;) {
		struct event kept = clash->events[i];

		event_list_remove(clash, i);
		if (!place_events(clash->events, clash->count, set, 1, NULL))
			continue;
		memmove(&clash->events[i + 1], &clash->events[i],
			(clash->count++ - i) * sizeof(kept));
		clash->events[i] = kept;
	}
}

static void append_shortage(char *text, size_t size, const struct event_list *clash,
			    const struct counter_set *set)
{
	uint32_t gp = 0, fixed = 0;
	size_t needed = 0;

	for (size_t i = 0; i < clash->count; i++) {
		const struct event *event = &clash->events[i];

		for (size_t way = 0; way < event->way_count; way++)
			gp |= event->ways[way].counters & set->gp & ~set->cycles_only;
		fixed |= event->fixed >= 0 ? BIT(event->fixed) & set->fixed : 0;
		gp |= event->config == CONFIG_CYCLES_AMD ? set->cycles_only : 0;
		needed += 1 + event->paired;
	}
	append(text, size, "they need %zu counters, and can use only ", needed);
	append(text, size, "%s", gp ? "gp" : "");
	append_ranges(text, size, gp);
	append(text, size, "%s", !fixed ? "" : gp ? " and fixed" : "fixed");
	append_ranges(text, size, fixed);
	if (set->cycles_only & ~gp)
		append(text, size, " (one more holds the CPU, and counts only cycles)");
}

static int explain_clash(struct event_list *clash, const struct counter_set *set,
			 struct rawpmu_error *error)
{
	char names[700] = "", why[200] = "";
	const struct event *first = clash->events;
	bool all_extra = true;

	shrink_to_clash(clash, set);
	if (!clash->count)
		return out_of_memory(error);
	if (clash->count == 1) {
		append(why, sizeof(why), "%s", first->way_count ? "gp" : "fixed");
		append_ranges(why, sizeof(why),
			      first->way_count ? first->ways[0].counters : BIT(first->fixed));
		return fail(error, ENOSPC,
			    "event '%s' needs %s %s, which this CPU lacks or has in other use",
			    first->name, first->paired ? "a pair of" : "counter", why);
	}
	for (size_t i = 0; i < clash->count; i++) {
		append(names, sizeof(names), "%s%s", i ? ", " : "", clash->events[i].name);
		all_extra &= clash->events[i].has_extra;
	}
	if (all_extra && clash->count <= MAX_WAYS + 1 && clash->count == first->way_count + 1)
		append(why, sizeof(why), "each needs its own value in %s %#x",
		       first->way_count > 1 ? "an extra MSR, and there are too few from" : "MSR",
		       first->ways[0].extra_msr);
	else
		append_shortage(why, sizeof(why), clash, set);
	return fail(error, ENOSPC,
		    "too many events for one pass: %s clash, because %s. Drop one, or "
		    "measure in several passes (see `rawpmu plan`)",
		    names, why);
}

/* With several passes allowed, only an event or a group that fits in none can be at fault. */
static void copy_suspects(const struct event_list *list, size_t member, unsigned int max_rounds,
			  struct event_list *to)
{
	unsigned int group = list->events[member].group;

	to->count = 0;
	for (size_t i = 0; i < list->count; i++)
		if (max_rounds == 1 || i == member || (group && list->events[i].group == group))
			to->events[to->count++] = list->events[i];
}

int place_or_explain(const struct event_list *list, const struct counter_set *set,
		     unsigned int max_rounds, struct assignment *assignments,
		     struct rawpmu_error *error)
{
	struct event_list suspects = { .events = calloc(list->count + 1, sizeof(struct event)) };
	int result = suspects.events ? 0 : out_of_memory(error);

	for (size_t i = 0; !result && i < (max_rounds == 1 ? MIN(list->count, 1) : list->count);
	     i++) {
		copy_suspects(list, i, max_rounds, &suspects);
		if (!place_events(suspects.events, suspects.count, set, 1, NULL))
			result = explain_clash(&suspects, set, error);
	}
	free(suspects.events);
	if (result)
		return result;
	result = (int)place_events(list->events, list->count, set, max_rounds, assignments);
	return result ? result :
			fail(error, ENOSPC, "the events need more than %u passes", max_rounds);
}
