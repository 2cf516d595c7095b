// SPDX-License-Identifier: MIT
#include "analysis/functions/lookup.h"
#include "analysis/functions/names.h"
#include "common/support/array.h"

/* A template can have any number of instances, and a few show that its name is ambiguous. */
enum { MOST_MATCHES = 1024 };

/*
 * Where glibc's debug symbols are installed, its static functions would take such names as init
 * and parse, in every process. Names with an underscore first are its own.
 */
bool may_mean_private(const struct function_spec *spec, const struct object *object)
{
	return spec->library || !object->traits.is_glibc || *spec->name == '_';
}

static void match_free(const struct match *match)
{
	free(match->symbol);
	free(match->source);
}

void matches_free(struct matches *matches)
{
	for_each_item(match, matches->list, matches->count)
		match_free(match);
	free(matches->list);
	matches->list = NULL;
	matches->count = 0;
}

static int add_match(struct matches *matches, const struct symbol *symbol, bool is_stand_in)
{
	struct match match;

	for_each_item(known, matches->list, matches->count)
		if (known->address == symbol->address)
			return 0;
	if (matches->count == MOST_MATCHES)
		return 0;
	match = (struct match){ .symbol = strdup(symbol->name),
				.source = symbol->source ? strdup(symbol->source) : NULL,
				.address = symbol->address,
				.is_ifunc = symbol->is_ifunc,
				.is_exported = symbol->is_exported,
				.is_stand_in = is_stand_in };
	if (match.symbol && array_push(matches->list, matches->count, match))
		return 0;
	match_free(&match);
	return -ENOMEM;
}

static bool has_original(const struct matches *matches, const struct match *clone)
{
	size_t length;

	derivation_of(clone->symbol, &length);
	for_each_item(match, matches->list, matches->count)
		if (!strncmp(match->symbol, clone->symbol, length) && !match->symbol[length])
			return true;
	return false;
}

static void drop_needless_stand_ins(struct matches *matches)
{
	for (size_t i = matches->count; i--;) {
		struct match *match = &matches->list[i];

		if (!match->is_stand_in || !has_original(matches, match))
			continue;
		match_free(match);
		memmove(match, match + 1, (--matches->count - i) * sizeof(*match));
	}
}

static int look_up_address(const struct object *object, uint64_t address, struct matches *matches)
{
	struct symbol best = { .name = "", .address = address };

	/* An IFUNC has the address of its resolver, which will not run again. */
	for_each_item(symbol, object->symbols, object->symbol_count)
		if (symbol->is_code && symbol->address == address &&
		    (!*best.name || symbol->is_ifunc > best.is_ifunc))
			best = *symbol;
	matches->rank = RANK_PUBLIC | RANK_WHOLE_NAME;
	return add_match(matches, &best, false);
}

static int look_up_name(const struct object *object, const struct function_spec *spec,
			const struct typed_name *name, bool is_program, struct matches *matches)
{
	size_t length;
	bool names_a_clone = derivation_of(spec->name, &length) || strstr(spec->name, "[clone");

	for_each_item(symbol, object->symbols, object->symbol_count) {
		enum likeness likeness = symbol->is_code ? likeness_of(name, symbol->name) : UNLIKE;
		unsigned int rank = (is_program || symbol->is_exported ? RANK_PUBLIC : 0) |
				    (likeness == ALIKE ? RANK_WHOLE_NAME : 0);

		if (!likeness || rank < matches->rank)
			continue;
		if (symbol->is_local && !may_mean_private(spec, object)) {
			matches->has_withheld = true;
			continue;
		}
		if (rank > matches->rank)
			matches_free(matches);
		matches->rank = rank;
		if (add_match(matches, symbol,
			      !names_a_clone && derivation_of(symbol->name, &length)))
			return -ENOMEM;
	}
	drop_needless_stand_ins(matches);
	return 0;
}

int look_up(const struct object *object, const struct function_spec *spec, bool is_program,
	    struct matches *matches)
{
	struct typed_name name;
	int result;

	*matches = (struct matches){ 0 };
	if (spec->is_address)
		return look_up_address(object, spec->address, matches);
	result = typed_name_init(&name, spec->name) ?
			 look_up_name(object, spec, &name, is_program, matches) :
			 -ENOMEM;
	typed_name_free(&name);
	return result;
}
