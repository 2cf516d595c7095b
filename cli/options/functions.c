// SPDX-License-Identifier: MIT
#include "options/functions.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <stdio.h>

struct tag {
	unsigned int source; /* as in enum hook_tag, which names only the first argument */
	uint64_t mask;
};

struct function_request asked_functions;

/* For each --function, repeated or not, its place in the request. */
static unsigned int *places;
static struct tag *tags;
static size_t place_count, tag_count;
static enum rawpmu_fence fence;
static bool has_fence;

void take_function(const char *text)
{
	struct function_request *asked = &asked_functions;
	struct function_spec spec;
	struct rawpmu_error error;
	unsigned int place = 0;

	if (spec_parse(&spec, text, &error))
		die(status_of(&error), "--function '%s': %s", text, error.text);
	while (place < asked->count && strcmp(asked->specs[place].text, spec.text) != 0)
		place++;
	if (place == MOST_HOOKS)
		die(STATUS_USAGE, "at most %d functions can be hooked at once", MOST_HOOKS);
	if (place == asked->count)
		asked->specs[asked->count++] = spec;
	else
		spec_free(&spec);
	push(places, place_count, place);
}

/* Returns the place of @word among the @count @words, or @count. */
static size_t find_word(const char *const *words, size_t count, char *word)
{
	const char *bare = trim(word);
	size_t i = 0;

	while (i < count && !same_name(words[i], bare))
		i++;
	return i;
}

void take_tag(const char *text)
{
	static const char *const sources[TAG_RESULT + 1] = { "call", "arg1", "arg2", "arg3",
							     "arg4", "arg5", "arg6", "result" };
	static const char *const widths[] = { "64", "32", "16", "8" };
	SCOPED_TEXT(copy, format_text("%s", text));
	char *bits = copy;
	size_t source = find_word(sources, ARRAY_SIZE(sources), strsep(&bits, ":"));
	size_t halvings = bits ? find_word(widths, ARRAY_SIZE(widths), bits) : 0;

	if (source == ARRAY_SIZE(sources) || halvings == ARRAY_SIZE(widths))
		die(STATUS_USAGE,
		    "--tag takes call, result or arg1 to arg6, and then :8, :16 or :32 for a "
		    "narrower integer, not '%s'",
		    text);
	push(tags, tag_count, ((struct tag){ source, UINT64_MAX >> (64 - (64 >> halvings)) }));
}

void take_fence(const char *text)
{
	static const char *const names[] = { [RAWPMU_FENCE_LFENCE] = "lfence",
					     [RAWPMU_FENCE_NONE] = "none",
					     [RAWPMU_FENCE_SERIALIZE] = "serialize" };
	SCOPED_TEXT(copy, format_text("%s", text));
	size_t found = find_word(names, ARRAY_SIZE(names), copy);

	if (found == ARRAY_SIZE(names))
		die(STATUS_USAGE, "--fence takes lfence, none or serialize, not '%s'", text);
	fence = found;
	has_fence = true;
}

static void assign_tags(struct function_request *asked)
{
	if (tag_count > 1 && tag_count != place_count)
		die(STATUS_USAGE,
		    "there are %zu of --tag and %zu of --function: give one --tag for all, or one "
		    "for each",
		    tag_count, place_count);
	for (size_t i = 0; i < place_count; i++) {
		struct hook_options *options = &asked->options[places[i]];
		struct tag tag = tag_count ? tags[tag_count > 1 ? i : 0] :
					     (struct tag){ TAG_CALL_NUMBER, UINT64_MAX };

		if (options->tag_mask &&
		    (options->tag != tag.source || options->tag_mask != tag.mask))
			die(STATUS_USAGE, "'%s' is given twice, and a pass has only one tag",
			    asked->specs[places[i]].text);
		*options = (struct hook_options){ .tag_mask = tag.mask,
						  .tag = tag.source,
						  .fence = fence };
	}
}

/* Puts @ending after as many whole characters of @name as leave room for it. */
static void shorten(char region[NAME_MAX_BYTES + 1], const char *name, const char *ending)
{
	size_t length = strnlen(name, NAME_MAX_BYTES - strlen(ending));

	while (length && (name[length] & 0xc0) == 0x80)
		length--;
	snprintf(region, NAME_MAX_BYTES + 1, "%.*s%s", (int)length, name, ending);
}

static bool is_taken(const struct function_request *asked, unsigned int place)
{
	for (unsigned int i = 0; i < place; i++)
		if (!strcmp(asked->options[i].region, asked->options[place].region))
			return true;
	return false;
}

static void name_region(struct function_request *asked, unsigned int place)
{
	const struct function_spec *spec = &asked->specs[place];
	char *region = asked->options[place].region, ending[16];
	const char *name = spec->name;

	for (unsigned int i = 0; i < asked->count; i++)
		if (i != place && !strcmp(asked->specs[i].name, spec->name))
			name = spec->text;
	shorten(region, name, strlen(name) > NAME_MAX_BYTES ? "..." : "");
	for (unsigned int number = 2; is_taken(asked, place); number++) {
		snprintf(ending, sizeof(ending), "...%u", number);
		shorten(region, name, ending);
	}
}

void check_asked_functions(bool has_command)
{
	struct function_request *asked = &asked_functions;

	if (!asked->count && (tag_count || has_fence))
		die(STATUS_USAGE, "%s is for the calls of a --function, and none is given",
		    tag_count ? "--tag" : "--fence");
	if (asked->count && !has_command)
		die(STATUS_USAGE,
		    "--function needs a command to start: a running process is never patched");
	assign_tags(asked);
	for (unsigned int i = 0; i < asked->count; i++)
		name_region(asked, i);
}
