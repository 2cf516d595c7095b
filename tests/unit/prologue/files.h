/* SPDX-License-Identifier: MIT */
/* Moving the functions of an ELF file by name. */
#ifndef TESTS_UNIT_PROLOGUE_FILES_H
#define TESTS_UNIT_PROLOGUE_FILES_H

#include "analysis/prologue/prologue.h"

#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
	char *bytes;
	size_t size;
	Elf *elf;
	struct code_map *map;
};

/* Maps a copy that has no spare byte, so that a sanitizer sees any read past its end. */
static inline struct file file_from(const char *bytes, size_t size)
{
	struct file file = { .bytes = malloc(size), .size = size };

	if (!file.bytes)
		abort();
	memcpy(file.bytes, bytes, size);
	elf_version(EV_CURRENT);
	file.elf = elf_memory(file.bytes, size);
	file.map = code_map_open(file.elf);
	if (!file.map)
		abort();
	return file;
}

/* Opens the file whose path is the test's own followed by @suffix. */
static inline struct file file_open(const char *suffix)
{
	char self[PATH_MAX], *path, *bytes;
	struct stat status;
	struct file file;
	FILE *stream;

	if (!realpath("/proc/self/exe", self) || asprintf(&path, "%s%s", self, suffix) < 0 ||
	    stat(path, &status) || !(stream = fopen(path, "r")) ||
	    !(bytes = malloc(status.st_size)) || fread(bytes, status.st_size, 1, stream) != 1)
		abort();
	file = file_from(bytes, status.st_size);
	fclose(stream);
	free(bytes);
	free(path);
	return file;
}

static inline void file_close(struct file *file)
{
	code_map_close(file->map);
	elf_end(file->elf);
	free(file->bytes);
}

static inline GElf_Sym symbol_of(const struct file *file, const char *name)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(scn, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 1; gelf_getsym(elf_getdata(scn, NULL), i, &symbol); i++)
			if (!strcmp(elf_strptr(file->elf, header.sh_link, symbol.st_name), name))
				return symbol;
	}
	fprintf(stderr, "# no symbol %s\n", name);
	abort();
}

/* Returns the refusal's text, or "moved". */
static inline const char *move_at(const struct file *file, uint64_t entry, uint64_t size,
				  struct moved_prologue *moved)
{
	static struct rawpmu_error error;

	return move_prologue(file->map, entry, size, moved, &error) ? error.text : "moved";
}

static inline const char *move(const struct file *file, const char *name,
			       struct moved_prologue *moved)
{
	GElf_Sym symbol = symbol_of(file, name);

	return move_at(file, symbol.st_value, symbol.st_size, moved);
}

#endif
