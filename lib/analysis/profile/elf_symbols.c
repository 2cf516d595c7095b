// SPDX-License-Identifier: MIT
#include "analysis/profile/elf_symbols.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

enum { PLT_ENTRY_BYTES = 16, JUMP_BYTES = 6 };

/*
 * A function's alias ranks higher with fewer underscores, then if global, then if shorter: malloc
 * above __libc_malloc. Among labels, as in perf, being global comes first and the longer wins.
 */
static uint64_t alias_rank(const char *name, const GElf_Sym *symbol)
{
	uint64_t is_global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
	uint64_t plainness = UINT16_MAX - (uint16_t)strspn(name, "_");

	if (!symbol->st_size)
		return is_global << 48 | plainness << 32 | strlen(name);
	return plainness << 33 | is_global << 32 | (UINT32_MAX - strlen(name));
}

/* Returns where the section of code that has @address ends, or 0 if there is none. */
static uint64_t end_of_code(Dwfl_Module *module, uint64_t address)
{
	Dwarf_Addr offset = address, bias;
	Elf_Scn *section = dwfl_module_address_section(module, &offset, &bias);
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
		return 0;
	return address - offset + header.sh_size;
}

/*
 * Assembly often gives its symbols no size. As in perf, such a label reaches to the next symbol,
 * but one inside a function of known size is part of that function.
 */
static int add_labels(Dwfl_Module *module, struct extents *functions, struct extents *labels)
{
	int result = 0;

	for (size_t i = 0; i < labels->count; i++) {
		struct extent *label = &labels->list[i];

		if (!extents_find(functions, label->start))
			label->end = end_of_code(module, label->start);
	}
	for (size_t i = 0; !result && i < labels->count; i++)
		if (labels->list[i].end > labels->list[i].start)
			result = extents_add(functions, labels->list[i]);
	extents_sort(functions);
	return result;
}

int read_elf_functions(Dwfl_Module *module, struct extents *functions)
{
	struct extents labels = { 0 };
	int result = 0;

	for (int i = 1, count = dwfl_module_getsymtab(module); !result && i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr start;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);

		/* Arm marks its code and data with symbols such as $x. */
		if (!name || !*name || *name == '$' || symbol.st_shndx == SHN_UNDEF ||
		    symbol.st_shndx == SHN_ABS || GELF_ST_TYPE(symbol.st_info) == STT_TLS ||
		    GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
			continue;
		result = extents_add(symbol.st_size ? functions : &labels,
				     (struct extent){ start, start + symbol.st_size, name,
						      alias_rank(name, &symbol) });
	}
	extents_sort(functions);
	result = result ?: add_labels(module, functions, &labels);
	free(labels.list);
	return result;
}

/* An ifunc's slot has no symbol, and takes the name of its resolver. */
static const char *target_of(Elf *elf, const GElf_Shdr *table, const GElf_Rela *relocation,
			     const struct extents *functions)
{
	Elf_Scn *symbols = elf_getscn(elf, table->sh_link);
	const struct extent *resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
		resolver = extents_find(functions, relocation->r_addend);
		return resolver ? resolver->name : NULL;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
		if (!gelf_getshdr(symbols, &header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info),
				 &symbol))
			return NULL;
		return elf_strptr(elf, header.sh_link, symbol.st_name);
	default:
		return NULL;
	}
}

/* Finds the slots of the GOT that hold the addresses of functions. */
static int read_slots(Elf *elf, const struct extents *functions, struct extents *slots)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Rela relocation;
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &relocation); i++) {
			struct extent slot = { relocation.r_offset, relocation.r_offset + 1,
					       target_of(elf, &header, &relocation, functions), 0 };

			if (slot.name && extents_add(slots, slot))
				return -ENOMEM;
		}
	}
	extents_sort(slots);
	return 0;
}

/* Linkers order the entries in different ways, but each has a `jmp *SLOT(%rip)`. */
static int add_plt_section(const Elf_Data *code, const GElf_Shdr *header,
			   const struct extents *slots, struct extents *entries)
{
	size_t size = header->sh_entsize == 8 ? 8 : PLT_ENTRY_BYTES;

	for (size_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
		const char *entry = (const char *)code->d_buf + at;
		const char *jump = memmem(entry, size - sizeof(int32_t), "\xff\x25", 2);
		uint64_t start = header->sh_addr + at;
		const struct extent *slot;
		int32_t distance;

		if (!jump)
			continue;
		memcpy(&distance, jump + 2, sizeof(distance));
		slot = extents_find(slots, start + (jump - entry) + JUMP_BYTES + distance);
		if (slot &&
		    extents_add(entries, (struct extent){ start, start + size, slot->name, 0 }))
			return -ENOMEM;
	}
	return 0;
}

int read_plt_entries(Dwfl_Module *module, const struct extents *functions, struct extents *entries)
{
	struct extents slots = { 0 };
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Ehdr file;
	size_t names;
	int result;

	if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
	    elf_getshdrstrndx(elf, &names))
		return 0;
	result = read_slots(elf, functions, &slots);
	for (Elf_Scn *section = NULL; !result && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && (!strncmp(name, ".plt", 4) || !strcmp(name, ".iplt")))
			result = add_plt_section(elf_getdata(section, NULL), &header, &slots,
						 entries);
	}
	free(slots.list);
	extents_sort(entries);
	return result;
}
