// SPDX-License-Identifier: MIT
#include "commands/profile/binary.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/* libstdc++'s, whose header is for C++ alone. */
char *cxa_demangle(const char *name, char *buffer, size_t *length,
		   int *status) __asm__("__cxa_demangle");

char *demangle(const char *symbol)
{
	char *plain = check_allocation(strndup(symbol, strcspn(symbol, "@")));
	char *readable = strncmp(plain, "_Z", 2) ? NULL : cxa_demangle(plain, NULL, NULL, NULL);

	if (!readable)
		return plain;
	free(plain);
	return readable;
}

static int by_start(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->detail > b->detail) - (a->detail < b->detail);
}

/* Of several with one start, the last. */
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

/* Only symbols with a size count, or a stripped function would get its neighbour's name. */
static void read_functions(struct binary *binary, Dwfl_Module *module)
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
		/* malloc is a better name than __libc_malloc. */
		function = (struct extent){ start, start + symbol.st_size, name,
					    UINT32_MAX - (strspn(name, "_") << 16) - strlen(name) };
		push(binary->functions, binary->function_count, function);
	}
	if (binary->functions)
		qsort(binary->functions, binary->function_count, sizeof(struct extent), by_start);
}

/* elfutils would look in .debug_aranges, which clang does not write. */
static void read_units(struct binary *binary)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				push(binary->units, binary->unit_count,
				     ((struct extent){ start, end, NULL, dwarf_dieoffset(&die) }));
	}
	if (binary->units)
		qsort(binary->units, binary->unit_count, sizeof(struct extent), by_start);
}

static bool is_as_recorded(const struct binary *binary, Dwfl_Module *module, bool modified_since)
{
	const struct mapping_record *first = &binary->first;
	const unsigned char *id;
	GElf_Addr address;
	int bytes = dwfl_module_build_id(module, &id, &address);

	if (!first->build_id_bytes)
		return !modified_since;
	return bytes > 0 && !memcmp(id, first->build_id, MIN((size_t)bytes, first->build_id_bytes));
}

/* Returns what went wrong, or NULL. */
static const char *open_binary(struct binary *binary, time_t recorded)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	const char *path = binary->first.path;
	Dwfl_Module *module;
	struct stat status;
	GElf_Addr bias;

	if (*path != '/' || !strcmp(path, "//anon"))
		return "is no file";
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return "is gone";
	binary->session = check_allocation(dwfl_begin(&callbacks));
	module = dwfl_report_elf(binary->session, binary->name, path, -1, 0, true);
	dwfl_report_end(binary->session, NULL, NULL);
	if (!module)
		return "cannot be read";
	if (!is_as_recorded(binary, module, status.st_mtime > recorded))
		return "has changed since it was profiled";
	binary->elf = dwfl_module_getelf(module, &bias);
	read_functions(binary, module);
	binary->dwarf = dwfl_module_getdwarf(module, &binary->dwarf_bias);
	if (binary->dwarf)
		read_units(binary);
	return NULL;
}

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

struct source binary_look_up(struct binary *binary, uint64_t offset, time_t recorded)
{
	const struct extent *function, *unit;
	struct source source = { 0 };
	Dwarf_Line *line = NULL;
	uint64_t address;
	Dwarf_Die die;

	if (!binary->tried)
		binary->problem = open_binary(binary, recorded);
	binary->tried = true;
	if (!address_of(binary, offset, &address))
		return source;
	function = find_extent(binary->functions, binary->function_count, address);
	source.symbol = function ? function->name : NULL;
	address -= binary->dwarf_bias;
	unit = find_extent(binary->units, binary->unit_count, address);
	if (unit && dwarf_offdie(binary->dwarf, unit->detail, &die))
		line = dwarf_getsrc_die(&die, address);
	if (line && !dwarf_lineno(line, &source.line) && source.line)
		source.file = dwarf_linesrc(line, NULL, NULL);
	return source;
}

void binary_close(struct binary *binary)
{
	dwfl_end(binary->session);
	free(binary->functions);
	free(binary->units);
}
