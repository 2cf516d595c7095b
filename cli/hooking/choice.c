// SPDX-License-Identifier: MIT
#include "hooking/choice.h"
#include "analysis/functions/names.h"
#include "common/support/text.h"
#include "os/memory.h"

#include <inttypes.h>

enum { MOST_LISTED = 20, MOST_PASSED_OVER = 3 };

/* The loader binds every use of an exported symbol to the first file that exports it. */
static bool is_overridden(const struct candidates *earlier, const struct match *match)
{
	for_each_item(candidate, earlier->list, earlier->count)
		if (match->is_exported && candidate->match->is_exported &&
		    !strcmp(candidate->match->symbol, match->symbol))
			return true;
	return false;
}

struct candidates find_candidates(const struct loaded_files *loaded, unsigned int function)
{
	struct candidates found = { 0 };
	unsigned int best = 0;

	for_each_item(file, loaded->list, loaded->count)
		if (*file)
			best = MAX(best, (*file)->matches[function].rank);
	for (unsigned int i = 0; i < loaded->count; i++) {
		struct known_file *file = loaded->list[i];

		if (!file || file->matches[function].rank < best)
			continue;
		for_each_item(match, file->matches[function].list, file->matches[function].count)
			if (!is_overridden(&found, match))
				push(found.list, found.count,
				     ((struct candidate){ file, i, match }));
	}
	return found;
}

static bool selects_one(const struct matches *matches, const char *name)
{
	struct typed_name typed;
	size_t count = 0;

	if (!typed_name_init(&typed, name))
		die_of_memory();
	for_each_item(match, matches->list, matches->count)
		count += likeness_of(&typed, match->symbol) == ALIKE;
	typed_name_free(&typed);
	return count == 1;
}

static bool needs_quotes(const char *text)
{
	while (is_word_character(*text) || (*text && strchr("@.:+-", *text)))
		text++;
	return *text;
}

static void list_candidate(const struct candidate *candidate, unsigned int function, bool with_file,
			   struct buffer *text)
{
	const struct matches *matches = &candidate->file->matches[function];
	const struct match *match = candidate->match;
	SCOPED_TEXT(readable, check_allocation(demangle(match->symbol)));
	bool is_readable = selects_one(matches, readable);
	SCOPED_BUFFER(spec);
	const char *quote;

	if (is_readable || selects_one(matches, match->symbol)) {
		buffer_add(&spec, "%s", is_readable ? readable : match->symbol);
	} else {
		buffer_add(&spec, "0x%" PRIx64, match->address);
		with_file = true;
	}
	if (with_file)
		buffer_add(&spec, "@%s", candidate->file->name);
	quote = needs_quotes(buffer_text(&spec)) ? "'" : "";
	buffer_add(text, "\n  --function %s%s%s", quote, buffer_text(&spec), quote);
	if (!is_readable)
		buffer_add(text, "  # %s%s%s", readable, match->source ? " in " : "",
			   match->source ?: "");
	/* A virtual destructor comes twice under one name, and only the symbol tells which is
	 * which. */
	if (!is_readable && strchr(readable, '~') && strstr(match->symbol, "D0Ev"))
		buffer_add(text, ", for delete");
}

void list_candidates(const struct candidates *candidates, unsigned int function,
		     struct buffer *text)
{
	bool with_file = asked_functions.specs[function].library ||
			 candidates->list->file != candidates->list[candidates->count - 1].file;

	for_each_item(candidate, candidates->list, MIN(candidates->count, MOST_LISTED))
		list_candidate(candidate, function, with_file, text);
	if (candidates->count > MOST_LISTED)
		buffer_add(text, "\n  and others");
}

void list_passed_over(const struct loaded_files *loaded, unsigned int function,
		      const struct candidate *chosen, struct buffer *text)
{
	size_t count = 0;

	for_each_item(each, loaded->list, loaded->count) {
		const struct known_file *file = *each;

		/* Many a class of a library has a method that is named as some C function is. */
		if (!file || file == chosen->file ||
		    !(file->matches[function].rank & RANK_PUBLIC) ||
		    (!file->is_program && !(file->matches[function].rank & RANK_WHOLE_NAME)))
			continue;
		if (count++ < MOST_PASSED_OVER)
			buffer_add(text, "%s%s@%s", text->length ? " or " : "",
				   asked_functions.specs[function].name, file->name);
	}
}
