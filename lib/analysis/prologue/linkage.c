// SPDX-License-Identifier: MIT
#include "analysis/prologue/linkage.h"

#include <gelf.h>
#include <string.h>

/* glibc's <elf.h> has had this since 2.36. */
#ifndef SHT_RELR
#define SHT_RELR 19
#endif

struct symbols {
	Elf *elf;
	Elf_Data *data;
	size_t names;
};

static struct symbols symbols_of(Elf *elf, Elf_Scn *scn)
{
	GElf_Shdr header;

	if (!gelf_getshdr(scn, &header))
		return (struct symbols){ 0 };
	return (struct symbols){ elf, elf_getdata(scn, NULL), header.sh_link };
}

/* Returns the symbol's name, or NULL if there is no such symbol. */
static const char *read_symbol(const struct symbols *symbols, int index, GElf_Sym *symbol)
{
	if (!gelf_getsym(symbols->data, index, symbol))
		return NULL;
	return elf_strptr(symbols->elf, symbols->names, symbol->st_name) ?: "";
}

static bool has_address(const GElf_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       GELF_ST_TYPE(symbol->st_info) != STT_TLS;
}

/* Compilers name such a part f.cold or f.cold.1. */
static bool is_cold_part(const char *name)
{
	const char *suffix = strstr(name, ".cold");

	return suffix && (!suffix[5] || suffix[5] == '.');
}

static int mark_symbols(struct image *image, Elf_Scn *scn)
{
	struct symbols symbols = symbols_of(image->elf, scn);
	const char *name;
	GElf_Sym symbol;

	for (int i = 1; (name = read_symbol(&symbols, i, &symbol)); i++)
		if (has_address(&symbol))
			add_marks(image, symbol.st_value,
				  is_cold_part(name) ? MARK_COLD : MARK_SYMBOL);
	return symbols.data ? 0 : -ENOEXEC;
}

/* These choose a search path, a namespace or the meaning of RTLD_NEXT by their return address. */
static bool looks_at_caller(const char *name)
{
	return !strcmp(name, "dlopen") || !strcmp(name, "dlmopen") || !strcmp(name, "dlsym") ||
	       !strcmp(name, "dlvsym");
}

static void mark_relocated(struct image *image, uint64_t place, unsigned int bytes)
{
	const struct section *section = section_at(image, place);

	for (unsigned int i = 0; section && section->is_code && i < bytes; i++)
		add_marks(image, place + i, MARK_RELOCATED);
}

static void mark_relocation(struct image *image, const struct symbols *symbols,
			    const GElf_Rela *relocation)
{
	unsigned int type = GELF_R_TYPE(relocation->r_info);
	bool is_narrow = type == R_X86_64_32 || type == R_X86_64_PC32 || type == R_X86_64_SIZE32;
	const char *name;
	GElf_Sym symbol;

	if (type == R_X86_64_NONE)
		return;
	mark_relocated(image, relocation->r_offset, is_narrow ? 4 : 8);
	if (type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE) {
		add_marks(image, relocation->r_addend, MARK_TAKEN);
		return;
	}
	name = read_symbol(symbols, GELF_R_SYM(relocation->r_info), &symbol);
	if (name && has_address(&symbol))
		add_marks(image, symbol.st_value + relocation->r_addend, MARK_TAKEN);
	if (name && looks_at_caller(name))
		add_marks(image, relocation->r_offset, MARK_LOADER_SLOT);
}

static int mark_relocations(struct image *image, Elf_Scn *scn, const GElf_Shdr *header)
{
	struct symbols symbols = symbols_of(image->elf, elf_getscn(image->elf, header->sh_link));
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++)
		mark_relocation(image, &symbols, &relocation);
	return data ? 0 : -ENOEXEC;
}

static void mark_packed_relocation(struct image *image, uint64_t place)
{
	uint64_t addend;

	mark_relocated(image, place, 8);
	if (read_number(image, place, 8, &addend))
		add_marks(image, addend, MARK_TAKEN);
}

/* An even word is a place to relocate, and an odd one is a bitmap of the next 63 places. */
static void mark_packed_relocations(struct image *image, const GElf_Shdr *header)
{
	uint64_t next = 0, word;

	for (uint64_t at = 0;
	     at < header->sh_size && read_number(image, header->sh_addr + at, 8, &word); at += 8) {
		if (word & 1) {
			for_each_bit(bit, word >> 1)
				mark_packed_relocation(image, next + 8 * bit);
			next += 8 * 63;
		} else {
			mark_packed_relocation(image, word);
			next = word + 8;
		}
	}
}

int mark_linkage(struct image *image)
{
	int err = 0;

	for (Elf_Scn *scn = NULL; !err && (scn = elf_nextscn(image->elf, scn));) {
		GElf_Shdr header;

		if (!gelf_getshdr(scn, &header))
			return -ENOEXEC;
		if (!header.sh_size)
			continue;
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			err = mark_symbols(image, scn);
		else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			err = mark_relocations(image, scn, &header);
		else if (header.sh_type == SHT_RELR)
			mark_packed_relocations(image, &header);
	}
	return err;
}
