// SPDX-License-Identifier: MIT
#include "common/placement/excess.h"
#include "common/placement/search.h"

#include <stdlib.h>
#include <string.h>

static bool fit_together(const struct event *events, size_t count, const struct counter_set *set)
{
	return count <= RAWPMU_MAX_COUNTERS && place_events(events, count, set, 1, NULL);
}

/*
 * Whether event @last fits beside the earlier events that take priority over it. For an optional
 * event that is all of them. For a preset's, it is that preset's and those that the user named.
 */
static bool has_room(const struct event_list *list, size_t last, const struct counter_set *set)
{
	const struct event *event = &list->events[last];
	/*
	 * Without permission for kernel mode, a preset's own cycles:k is dropped. The events of
	 * @preset:k have no suffix in their names and stay, since the user asked for that mode.
	 */
	bool forbidden = set->no_kernel && event->modes & MODE_KERNEL &&
			 (event->optional || strchr(event->name, ':'));
	struct event *together = forbidden ? NULL : calloc(last + 1, sizeof(*together));
	size_t count = 0;
	bool fits;

	if (!together)
		return false;
	for (size_t i = 0; i <= last; i++)
		if (event_is_hardware(&list->events[i]) &&
		    (event->optional || !list->events[i].preset ||
		     list->events[i].preset == event->preset))
			together[count++] = list->events[i];
	/* If the earlier events overflow a round anyway, the preset is fitted to one of its own. */
	if (!event->optional && !fit_together(together, count - 1, set)) {
		count = 0;
		for (size_t i = 0; i <= last; i++)
			if (list->events[i].preset == event->preset)
				together[count++] = list->events[i];
	}
	fits = fit_together(together, count, set);
	free(together);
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
