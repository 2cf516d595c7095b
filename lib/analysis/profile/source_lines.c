// SPDX-License-Identifier: MIT
#include "analysis/profile/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

static int add_ranges(Dwarf_Die *die, struct extents *extents)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end &&
		    extents_add(extents, (struct extent){ start, end, NULL, dwarf_dieoffset(die) }))
			return -ENOMEM;
	return 0;
}

/* elfutils finds an address's unit through .debug_aranges, which clang does not write. */
int source_lines_open(struct source_lines *lines, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	lines->dwarf = dwarf;
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (add_ranges(&die, &lines->units))
			return -ENOMEM;
	extents_sort(&lines->units);
	return 0;
}

/* Whether the path is where compilers and package managers keep their headers and crates. */
static bool is_library_source(const char *path)
{
	static const char *const folders[] = {
		"/usr/include/",
		"/usr/local/include/",
		"/include/c++/",
		"/lib/gcc/",
		"/lib/clang/",
		"/rustc/",
		"/rust/deps/",
		"/rustlib/",
		"/.cargo/registry/",
		"/.conan",
		"/vcpkg",
		"/_deps/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return false;
}

static int add_function_ranges(Dwarf_Die *function, void *extents)
{
	return add_ranges(function, extents) ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* dwarf_getscopes() would walk the whole unit for each address. Returns NULL if memory ran out. */
static const struct extents *functions_of(struct source_lines *lines, Dwarf_Die *unit)
{
	size_t known = lines->unit_numbers.count;
	int number = numbering_add_item(&lines->unit_numbers, dwarf_dieoffset(unit), 0,
					lines->unit_functions);
	struct extents *functions = number < 0 ? NULL : &lines->unit_functions[number];

	if (functions && lines->unit_numbers.count > known) {
		if (dwarf_getfuncs(unit, add_function_ranges, functions, 0) > 0)
			return NULL;
		extents_sort(functions);
	}
	return functions;
}

/* Moves @scope to its child that has @address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope))
		if (dwarf_haspc(scope, address) > 0)
			return true;
	return false;
}

static struct source_line call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) || !line ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_filesrc(files, file, NULL, NULL), (int)line };
}

/* Going inwards, the first file that is no library's is the user's, and its last line is kept. */
static void consider_line(struct source_line line, struct source_line *own)
{
	if (line.file &&
	    (own->file ? !strcmp(line.file, own->file) : !is_library_source(line.file)))
		*own = line;
}

int source_lines_find(struct source_lines *lines, uint64_t address, struct source_line *line,
		      struct source_line *own)
{
	const struct extent *found = extents_find(&lines->units, address);
	const struct extents *functions;
	Dwarf_Line *row = NULL;
	Dwarf_Die unit, scope;

	if (found && dwarf_offdie(lines->dwarf, found->detail, &unit))
		row = dwarf_getsrc_die(&unit, address);
	if (!row)
		return 0;
	if (!dwarf_lineno(row, &line->number) && line->number)
		line->file = dwarf_linesrc(row, NULL, NULL);
	if (!own)
		return 0;
	functions = functions_of(lines, &unit);
	if (!functions)
		return -ENOMEM;
	found = extents_find(functions, address);
	if (found && dwarf_offdie(lines->dwarf, found->detail, &scope))
		while (enter_scope(&scope, address))
			consider_line(call_site(&unit, &scope), own);
	consider_line(*line, own);
	return 0;
}

void source_lines_close(struct source_lines *lines)
{
	for (size_t i = 0; i < lines->unit_numbers.count; i++)
		free(lines->unit_functions[i].list);
	numbering_free(&lines->unit_numbers);
	free(lines->unit_functions);
	free(lines->units.list);
}
