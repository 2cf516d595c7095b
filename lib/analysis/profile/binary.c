// SPDX-License-Identifier: MIT
#include "analysis/profile/binary.h"
#include "common/support/array.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/* The addresses of a function or of a compilation unit. */
struct extent {
	uint64_t start, end;
	const char *name; /* of a function */
	uint64_t detail; /* a function's rank among its aliases, or a unit's offset in the DWARF */
};

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->detail > b->detail) - (a->detail < b->detail);
}

/* If several extents start at one address, the last of them is found. */
static const struct extent *find_extent(const struct extent *extents, size_t count,
					uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (extents[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < extents[low - 1].end ? &extents[low - 1] : NULL;
}

/* An alias ranks higher with fewer underscores, then if shorter: malloc above __libc_malloc. */
static uint64_t alias_rank(const char *name)
{
	return UINT32_MAX - (strspn(name, "_") << 16) - strlen(name);
}

/* Symbols with no size are left out, or a stripped function would get its neighbour's name. */
static int read_functions(struct binary *binary, Dwfl_Module *module)
{
	for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr start;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
		struct extent function;

		if (!name || !*name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			continue;
		function = (struct extent){ start, start + symbol.st_size, name, alias_rank(name) };
		if (!array_push(binary->functions, binary->function_count, function))
			return -ENOMEM;
	}
	if (binary->functions)
		qsort(binary->functions, binary->function_count, sizeof(struct extent), by_start);
	return 0;
}

/* elfutils finds an address's unit through .debug_aranges, which clang does not write. */
static int read_units(struct binary *binary)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			struct extent range = { start, end, NULL, dwarf_dieoffset(&die) };

			if (!start || start >= end)
				continue;
			if (!array_push(binary->units, binary->unit_count, range))
				return -ENOMEM;
		}
	}
	if (binary->units)
		qsort(binary->units, binary->unit_count, sizeof(struct extent), by_start);
	return 0;
}

static bool is_as_recorded(const struct binary *binary, Dwfl_Module *module, bool modified_since)
{
	const struct mapping_record *mapping = &binary->mapping;
	const unsigned char *id;
	GElf_Addr address;
	int bytes = dwfl_module_build_id(module, &id, &address);

	if (!mapping->build_id_bytes)
		return !modified_since;
	return bytes > 0 &&
	       !memcmp(id, mapping->build_id, MIN((size_t)bytes, mapping->build_id_bytes));
}

/* A file that cannot give names is no error: the profile goes on without them. */
static int give_up(struct binary *binary, const char *problem)
{
	binary->problem = problem;
	return 0;
}

static int open_binary(struct binary *binary, time_t recorded)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	const char *path = binary->mapping.path;
	Dwfl_Module *module;
	struct stat status;
	GElf_Addr bias;

	binary->tried = true;
	if (*path != '/' || !strcmp(path, "//anon"))
		return give_up(binary, "is no file");
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return give_up(binary, "is gone");
	binary->session = dwfl_begin(&callbacks);
	if (!binary->session)
		return -ENOMEM;
	module = dwfl_report_elf(binary->session, binary->name, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (!module)
		return give_up(binary, "cannot be read");
	if (!is_as_recorded(binary, module, status.st_mtime > recorded))
		return give_up(binary, "has changed since it was profiled");
	binary->elf = dwfl_module_getelf(module, &bias);
	if (read_functions(binary, module))
		return -ENOMEM;
	binary->dwarf = dwfl_module_getdwarf(module, &binary->dwarf_bias);
	return binary->dwarf ? read_units(binary) : 0;
}

/* Converts an offset in the file to the address that the file's symbols use. */
static bool address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; binary->elf && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

int binary_look_up(struct binary *binary, uint64_t offset, time_t recorded, struct source *source)
{
	const struct extent *function, *unit;
	Dwarf_Line *line = NULL;
	uint64_t address;
	Dwarf_Die die;

	*source = (struct source){ 0 };
	if (!binary->tried && open_binary(binary, recorded))
		return -ENOMEM;
	if (!address_of(binary, offset, &address))
		return 0;
	function = find_extent(binary->functions, binary->function_count, address);
	source->symbol = function ? function->name : NULL;
	address -= binary->dwarf_bias;
	unit = find_extent(binary->units, binary->unit_count, address);
	if (unit && dwarf_offdie(binary->dwarf, unit->detail, &die))
		line = dwarf_getsrc_die(&die, address);
	if (line && !dwarf_lineno(line, &source->line) && source->line)
		source->file = dwarf_linesrc(line, NULL, NULL);
	return 0;
}

void binary_close(struct binary *binary)
{
	dwfl_end(binary->session);
	free(binary->functions);
	free(binary->units);
}
