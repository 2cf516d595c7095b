// SPDX-License-Identifier: MIT
#include "common/events/list.h"
#include "common/events/presets.h"
#include "common/events/spec.h"
#include "common/support/text.h"

#include <string.h>

struct parser {
	struct catalog *catalog;
	struct event_list *list;
	const char *at;
};

const char *event_list_item_end(const char *at)
{
	/* In a breakpoint, as in mem:0x1000/8:w, a slash before a digit gives the length. */
	bool in_terms = false, is_breakpoint = has_prefix(at, "mem:");
	char quote = 0;

	for (; *at; at++) {
		if (quote || (in_terms && (*at == '\'' || *at == '"')))
			quote = (char)(!quote ? *at : *at == quote ? 0 : quote);
		else if (*at == '/' && !(is_breakpoint && is_digit(at[1])))
			in_terms = !in_terms;
		else if (!in_terms && (strchr(",{}", *at) || skip_space(at) != at))
			break;
	}
	return at;
}

/* Copies the next item. One that is too long stays too long, so that it is refused later. */
static void take_item(const char **at, char item[EVENT_NAME_SIZE + 1])
{
	const char *end = event_list_item_end(*at);
	size_t length = MIN((size_t)(end - *at), EVENT_NAME_SIZE);

	for (size_t i = 0; i < length; i++)
		item[i] = (char)(is_space((*at)[i]) ? ' ' : (*at)[i]);
	item[length] = 0;
	*at = end;
}

/* Parses the ":u" or the like that may follow a preset or a group. */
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

static int parse_item(struct parser *p, unsigned int modes, struct rawpmu_error *error)
{
	char item[EVENT_NAME_SIZE + 1], *suffix;
	struct event event;
	int result;

	take_item(&p->at, item);
	if (*item != '@') {
		result = event_parse(p->catalog, item, modes, &event, error);
		return result ? result : event_list_add(p->list, &event, error);
	}
	suffix = strchrnul(item, ':');
	result = parse_suffix(suffix, "preset", &modes, error);
	*suffix = 0;
	return result ? result : preset_expand(p->catalog, item, modes, p->list, error);
}

/*
 * Moves to the next item. An empty item is refused: it is usually an unset shell variable, and
 * skipping it would shift the index of every later event.
 */
static int skip_separator(struct parser *p, bool first, struct rawpmu_error *error)
{
	p->at = skip_space(p->at);
	if (*p->at == ',' && !first)
		p->at = skip_space(p->at + 1);
	if (*p->at == ',')
		return fail(error, EINVAL, "the event list has an empty item before '%.40s'",
			    p->at);
	return 0;
}

static int parse_group(struct parser *p, unsigned int modes, struct rawpmu_error *error)
{
	const char *close = ++p->at;
	char suffix[EVENT_NAME_SIZE + 1];
	unsigned int typed_modes = 0, modifiers = 0;
	size_t first = p->list->count;
	int result = 0;

	while (*close && !strchr("{}", *close))
		close = MAX(event_list_item_end(close), close + 1);
	if (*close != '}')
		return fail(error, EINVAL, "%s",
			    *close ? "groups cannot nest" : "a group lacks its }");
	close++;
	take_item(&close, suffix);
	if (p->catalog->extension && *suffix == ':' &&
	    parse_perf_modifiers(suffix + 1, &typed_modes, &modifiers))
		modes = typed_modes ?: modes;
	else
		result = parse_suffix(suffix, "group", &modes, error);
	for (bool start = true; !result; start = false) {
		result = skip_separator(p, start, error);
		if (result || *p->at == '}' || *p->at == '{' || !*p->at)
			break;
		result = parse_item(p, modes, error);
	}
	if (!result && p->list->count == first)
		return fail(error, EINVAL, "a group is empty");
	p->list->serial++;
	for (size_t i = first; i < p->list->count; i++) {
		p->list->events[i].group = p->list->serial;
		p->list->events[i].modifiers |= modifiers;
	}
	p->at = close;
	return result;
}

int event_list_parse(struct catalog *catalog, const char *text, unsigned int default_modes,
		     struct event_list *list, struct rawpmu_error *error)
{
	struct parser p = { catalog, list, text };
	int result = 0;

	if (strnlen(text, EVENT_LIST_MAX_BYTES + 1) > EVENT_LIST_MAX_BYTES)
		return fail(error, E2BIG, "the event list is longer than the limit of %d bytes",
			    EVENT_LIST_MAX_BYTES);
	for (bool first = true; !result; first = false) {
		result = skip_separator(&p, first, error);
		if (result || !*p.at)
			break;
		if (*p.at == '}')
			return fail(error, EINVAL, "the event list has a } with no {");
		result = *p.at == '{' ? parse_group(&p, default_modes, error) :
					parse_item(&p, default_modes, error);
	}
	return result;
}
