/* SPDX-License-Identifier: MIT */
/* The symbols of a program or a library, with those of its separate debug file. */
#ifndef ANALYSIS_FUNCTIONS_OBJECT_H
#define ANALYSIS_FUNCTIONS_OBJECT_H

#include "common/support/base.h"

#define LOADER_SONAME "ld-linux-x86-64.so.2"

struct symbol {
	const char *name;
	const char *source; /* the file of a static function, or NULL */
	uint64_t address, size;
	bool is_code, is_ifunc, is_local;
	bool is_exported; /* The loader binds new programs to it, so it is no old version. */
};

struct object_traits {
	bool is_glibc, is_loader, is_go;
	bool is_stripped; /* Only what it exports has a name. */
	bool loads_code; /* It imports a way to open a library or to run a program. */
	bool forks;
};

/* Its strings last until it is closed. */
struct object {
	struct Elf *elf, *debug; /* The second may be NULL. */
	int debug_fd;
	const char *soname; /* or "" */
	struct object_traits traits;
	struct symbol *symbols; /* those that are defined, with the exported first */
	size_t symbol_count;
};

/* @fd must outlast @object, which needs closing even after a failure. Reads no symbols. */
int object_open(struct object *object, int fd, struct rawpmu_error *error);
/* Also completes the traits. @path is where the file is, so that its debug file can be found. */
int object_read_symbols(struct object *object, const char *path, struct rawpmu_error *error);
void object_close(struct object *object);

/* The size of the section, or 0 if @elf is NULL or lacks it. */
uint64_t section_bytes(struct Elf *elf, const char *name);
/* Whether the address is in an executable segment. */
bool object_has_code_at(const struct object *object, uint64_t address);

#endif
