/* SPDX-License-Identifier: MIT */
/* Moving the first instructions of an ELF file's functions, or saying why that is not safe. */
#ifndef ANALYSIS_PROLOGUE_PROLOGUE_H
#define ANALYSIS_PROLOGUE_PROLOGUE_H

#include "common/hooking/moved.h"

struct Elf;
/* A file's code, with every address in it that control can reach from elsewhere. */
struct code_map;

/* Decodes all of @elf's code. @elf must outlast the map. Returns NULL if memory ran out. */
struct code_map *code_map_open(struct Elf *elf);
void code_map_close(struct code_map *map);

/*
 * Moves the prologue of the function at @entry, which has @size bytes. With 0 for that, the unwind
 * information gives the size. A refusal's text is a clause, such as "it is too short: ...".
 */
int move_prologue(struct code_map *map, uint64_t entry, uint64_t size, struct moved_prologue *moved,
		  struct rawpmu_error *error);

#endif
