// SPDX-License-Identifier: MIT
/* A list of events, presets and {groups}, divided by commas or white space. */
#include "common/events/event.h"
#include "common/support/array.h"
#include "common/support/text.h"

struct lister {
	struct catalog *catalog;
	struct event_list *list;
	const char *at;
};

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
	if (a->extra_value != b->extra_value)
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

/* Between slashes or quotes, commas and spaces are part of the item. */
static const char *end_of_item(const char *at)
{
	bool in_terms = false;
	char quote = 0;

	for (; *at; at++) {
		if (quote || (in_terms && (*at == '\'' || *at == '"')))
			quote = (char)(!quote ? *at : *at == quote ? 0 : quote);
		else if (*at == '/')
			in_terms = !in_terms;
		else if (!in_terms && (strchr(",{}", *at) || skip_space(at) != at))
			break;
	}
	return at;
}

/* One character more than an event may have, so that the excess is noticed. */
static void take_item(const char **at, char item[EVENT_NAME_SIZE + 1])
{
	const char *end = end_of_item(*at);
	size_t length = MIN((size_t)(end - *at), EVENT_NAME_SIZE);

	for (size_t i = 0; i < length; i++)
		item[i] = (char)(is_space((*at)[i]) ? ' ' : (*at)[i]);
	item[length] = 0;
	*at = end;
}

static int parse_suffix(const char *suffix, const char *what, unsigned int *modes,
			struct rawpmu_error *error)
{
	unsigned int typed = 0;
	bool precise = false;

	if (!*suffix)
		return 0;
	if (*suffix != ':' || !parse_modes(suffix + 1, &typed, &precise) || precise)
		return fail(error, EINVAL, "only :u, :k or :uk can follow a %s, not '%s'", what,
			    suffix);
	*modes = typed;
	return 0;
}

static int parse_item(struct lister *l, unsigned int modes, struct rawpmu_error *error)
{
	char item[EVENT_NAME_SIZE + 1], *suffix;
	struct event event;
	int result;

	take_item(&l->at, item);
	if (*item != '@') {
		result = event_parse(l->catalog, item, modes, &event, error);
		return result ? result : event_list_add(l->list, &event, error);
	}
	suffix = strchrnul(item, ':');
	result = parse_suffix(suffix, "preset", &modes, error);
	*suffix = 0;
	return result ? result : preset_expand(l->catalog, item, modes, l->list, error);
}

/*
 * Moves to the next item. A missing one is refused, not skipped: it is usually an empty shell
 * variable, and every later event would be read under the wrong number.
 */
static int skip_separator(struct lister *l, bool first, struct rawpmu_error *error)
{
	l->at = skip_space(l->at);
	if (*l->at == ',' && !first)
		l->at = skip_space(l->at + 1);
	if (*l->at == ',')
		return fail(error, EINVAL, "the event list has an empty item before '%.40s'",
			    l->at);
	return 0;
}

static int parse_group(struct lister *l, unsigned int modes, struct rawpmu_error *error)
{
	const char *close = ++l->at;
	char suffix[EVENT_NAME_SIZE + 1];
	size_t first = l->list->count;
	int result;

	while (*close && !strchr("{}", *close))
		close = MAX(end_of_item(close), close + 1);
	if (*close != '}')
		return fail(error, EINVAL, "%s",
			    *close ? "groups cannot nest" : "a group lacks its }");
	close++;
	take_item(&close, suffix);
	result = parse_suffix(suffix, "group", &modes, error);
	for (bool start = true; !result; start = false) {
		result = skip_separator(l, start, error);
		if (result || *l->at == '}' || *l->at == '{' || !*l->at)
			break;
		result = parse_item(l, modes, error);
	}
	if (!result && l->list->count == first)
		return fail(error, EINVAL, "a group is empty");
	l->list->serial++;
	for (size_t i = first; i < l->list->count; i++)
		l->list->events[i].group = l->list->serial;
	l->at = close;
	return result;
}

int event_list_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event_list *list, struct rawpmu_error *error)
{
	struct lister l = { catalog, list, text };
	int result = 0;

	if (strnlen(text, EVENT_LIST_MAX_BYTES + 1) > EVENT_LIST_MAX_BYTES)
		return fail(error, E2BIG, "the event list is longer than the limit of %d bytes",
			    EVENT_LIST_MAX_BYTES);
	for (bool first = true; !result; first = false) {
		result = skip_separator(&l, first, error);
		if (result || !*l.at)
			break;
		if (*l.at == '}')
			return fail(error, EINVAL, "the event list has a } with no {");
		result = *l.at == '{' ? parse_group(&l, default_modes, error) :
					parse_item(&l, default_modes, error);
	}
	return result;
}
