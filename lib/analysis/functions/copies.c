// SPDX-License-Identifier: MIT
#include "analysis/functions/copies.h"
#include "analysis/functions/names.h"
#include "common/support/array.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MOST_NAMED = 3, DEEPEST = 200 };
/* The process waits for these, which take about a tenth of a second. */
enum { ENTRIES_OF_OTHER_UNITS = 500000 };
/* libdw inflates all of a file's DWARF before it reads any. */
enum { MOST_COMPRESSED_BYTES = 16 << 20 };

struct few_names {
	char *names[MOST_NAMED + 1];
	size_t count;
};

/* What tells a function of the source from others. */
struct identity {
	const char *name, *linkage_name;
	int line;
};

struct search {
	const struct typed_name *typed; /* or NULL, and then: */
	struct identity identity;
	long budget;
	struct few_names found;
};

static bool is_full(const struct few_names *few)
{
	return few->count > MOST_NAMED;
}

/* Takes @name over. */
static void keep_name(struct few_names *few, char *name)
{
	bool is_new = name && !is_full(few);

	for (size_t i = 0; is_new && i < few->count; i++)
		is_new = strcmp(few->names[i], name) != 0;
	if (is_new)
		few->names[few->count++] = name;
	else
		free(name);
}

static void move_to_list(struct few_names *few, struct buffer *list)
{
	for (size_t i = 0; i < few->count; i++) {
		buffer_add(list, "%s%s",
			   !i		      ? "" :
			   i + 1 < few->count ? ", " :
						" and ",
			   i < MOST_NAMED ? few->names[i] : "others");
		free(few->names[i]);
	}
}

void list_clones(const struct object *object, const char *symbol, uint64_t address,
		 struct buffer *list)
{
	struct few_names few = { 0 };
	size_t length, other_length;

	derivation_of(symbol, &length);
	for_each_item(other, object->symbols, object->symbol_count) {
		enum derivation derivation;

		if (!other->is_code || other->address == address ||
		    strncmp(other->name, symbol, length) != 0)
			continue;
		derivation = derivation_of(other->name, &other_length);
		if (other_length == length && (derivation == CLONE || derivation == PART))
			keep_name(&few, strdup(other->name));
	}
	move_to_list(&few, list);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct identity identity_of(Dwarf_Die *die)
{
	struct identity identity = { .name = text_of(die, DW_AT_name),
				     .linkage_name =
					     text_of(die, DW_AT_linkage_name) ?:
						     text_of(die, DW_AT_MIPS_linkage_name) };

	dwarf_decl_line(die, &identity.line);
	return identity;
}

static bool is_sought(const struct search *search, Dwarf_Die *die)
{
	const struct identity *sought = &search->identity;
	const char *name = text_of(die, DW_AT_name);
	struct identity found;

	if (!name || (!search->typed && strcmp(name, sought->name) != 0))
		return false;
	found = identity_of(die);
	/* gcc gives a static C++ function no linkage name. */
	if (search->typed)
		return found.linkage_name ? likeness_of(search->typed, found.linkage_name) :
					    !strcmp(name, search->typed->identifier);
	if (found.linkage_name && sought->linkage_name)
		return !strcmp(found.linkage_name, sought->linkage_name);
	return found.line == sought->line;
}

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* A function that is inlined only into itself, or into its own clones, has no other caller. */
static void note_inliner(struct search *search, Dwarf_Die *function)
{
	struct identity identity = identity_of(function);

	if (identity.name && !is_sought(search, function))
		keep_name(&search->found, bare_name(identity.linkage_name ?: identity.name));
}

/* @function is the one that @parent is in, or NULL. Types hold code only inside a function. */
static void search_children(struct search *search, Dwarf_Die *parent, Dwarf_Die *function,
			    int depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && function && has_code(&die) &&
		    is_sought(search, &die))
			note_inliner(search, function);
		if (tag == DW_TAG_subprogram)
			search_children(search, &die, &die, depth + 1);
		else if (function || tag == DW_TAG_namespace)
			search_children(search, &die, function, depth + 1);
	} while (--search->budget > 0 && !is_full(&search->found) && !dwarf_siblingof(&die, &die));
}

/* With split DWARF, the entries are in a file that the unit names. */
static bool next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *outline, Dwarf_Die *entries)
{
	uint8_t type;

	if (dwarf_get_units(dwarf, *unit, unit, NULL, &type, outline, entries))
		return false;
	if (type != DW_UT_skeleton || !entries->addr)
		*entries = *outline;
	return true;
}

static void search_units(struct search *search, Dwarf *dwarf)
{
	Dwarf_Die outline, entries;

	for (Dwarf_CU *unit = NULL; search->budget > 0 && !is_full(&search->found) &&
				    next_unit(dwarf, &unit, &outline, &entries);)
		search_children(search, &entries, NULL, 0);
}

static Dwarf *open_dwarf(const struct object *object)
{
	Elf *elf = section_bytes(object->elf, ".debug_info") ? object->elf : object->debug;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED &&
		    header.sh_size > MOST_COMPRESSED_BYTES)
			return NULL;
	return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

struct function_at {
	uint64_t address;
	struct identity identity;
};

static int take_if_at(Dwarf_Die *function, void *data)
{
	struct function_at *wanted = data;

	if (dwarf_haspc(function, wanted->address) <= 0)
		return DWARF_CB_OK;
	wanted->identity = identity_of(function);
	return DWARF_CB_ABORT;
}

void list_inliners_of_address(const struct object *object, uint64_t address, struct buffer *list)
{
	struct function_at wanted = { .address = address };
	Dwarf *dwarf = open_dwarf(object);
	Dwarf_Die outline, entries;

	for (Dwarf_CU *unit = NULL;
	     dwarf && !wanted.identity.name && next_unit(dwarf, &unit, &outline, &entries);)
		if (dwarf_haspc(&outline, address) > 0)
			dwarf_getfuncs(&entries, take_if_at, &wanted, 0);
	if (wanted.identity.name) {
		struct search search = { .identity = wanted.identity, .budget = INT32_MAX };

		search_children(&search, &entries, NULL, 0);
		search.budget = ENTRIES_OF_OTHER_UNITS;
		search_units(&search, dwarf);
		move_to_list(&search.found, list);
	}
	dwarf_end(dwarf);
}

void list_inliners_of_name(const struct object *object, const char *name, long *budget,
			   struct buffer *list)
{
	Dwarf *dwarf = *budget > 0 ? open_dwarf(object) : NULL;
	struct typed_name typed;
	struct search search = { .typed = &typed, .budget = *budget };

	if (typed_name_init(&typed, name) && dwarf)
		search_units(&search, dwarf);
	*budget = search.budget;
	move_to_list(&search.found, list);
	typed_name_free(&typed);
	dwarf_end(dwarf);
}
