// SPDX-License-Identifier: MIT
#include "common/events/event.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <stdio.h>

int event_list_add(struct event_list *list, const struct event *event, struct rawpmu_error *error)
{
	if (list->count == EVENTS_MAX)
		return fail(error, E2BIG, "too many events: the limit is %d", EVENTS_MAX);
	return array_push(list->events, list->count, *event) ? 0 : out_of_memory(error);
}

void event_list_remove(struct event_list *list, size_t index)
{
	memmove(&list->events[index], &list->events[index + 1],
		(--list->count - index) * sizeof(*list->events));
}

void event_list_free(struct event_list *list)
{
	free(list->events);
	*list = (struct event_list){ 0 };
}

static bool count_the_same(const struct event *a, const struct event *b)
{
	if (a->extra_value != b->extra_value ||
	    (a->modifiers ^ b->modifiers) & (MODIFIER_GUEST | MODIFIER_HOST))
		return false;
	for (size_t i = 0; i < a->way_count && b->way_count; i++)
		if (a->ways[i].config == b->ways[0].config)
			return true;
	return a->config == b->config;
}

int event_find_same(const struct event *events, size_t count, const struct event *event,
		    bool any_modes)
{
	for (size_t i = 0; i < count; i++)
		if ((any_modes || events[i].modes == event->modes) &&
		    count_the_same(&events[i], event))
			return (int)i;
	return -1;
}

const char *modes_name(unsigned int modes)
{
	return modes == MODE_USER ? "u" : modes == MODE_KERNEL ? "k" : "uk";
}

bool parse_modes(const char *letters, unsigned int *modes, bool *precise)
{
	if (!*letters || letters[strspn(letters, "ukpUKP")])
		return false;
	*modes |= (contains(letters, "u") ? MODE_USER : 0) |
		  (contains(letters, "k") ? MODE_KERNEL : 0);
	*precise |= contains(letters, "p");
	return true;
}

bool parse_perf_modifiers(const char *letters, unsigned int *modes, unsigned int *modifiers)
{
	static const char kept[] = "GHIDeW"; /* in the order of their bits */

	/* x86 has no mode for the hypervisor, so h is taken only beside u or k. */
	if (!*letters || letters[strspn(letters, "ukhGHIDeWpPSbX")] ||
	    (strchr(letters, 'h') && !strpbrk(letters, "uk")))
		return false;
	*modes |= (strchr(letters, 'u') ? MODE_USER : 0) | (strchr(letters, 'k') ? MODE_KERNEL : 0);
	for (unsigned int bit = 0; kept[bit]; bit++)
		*modifiers |= strchr(letters, kept[bit]) ? 1U << bit : 0;
	return true;
}

int add_modes_suffix(char name[EVENT_NAME_SIZE], unsigned int modes, struct rawpmu_error *error)
{
	size_t length = strlen(name);

	if (length + 1 + strlen(modes_name(modes)) >= EVENT_NAME_SIZE)
		return fail(error, E2BIG, "'%.40s...:%s' is longer than the limit of %d characters",
			    name, modes_name(modes), EVENT_NAME_SIZE - 1);
	snprintf(name + length, EVENT_NAME_SIZE - length, ":%s", modes_name(modes));
	return 0;
}
