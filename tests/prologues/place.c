// SPDX-License-Identifier: MIT
/*
 * Usage: place FILE BIAS ROUTINE
 * For each line "ENTRY SIZE ADDRESS" of its input, it moves that function's prologue, places it at
 * the address, and prints the result as a line of JSON.
 */
#include "analysis/prologue/prologue.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libelf.h>
#include <stdio.h>
#include <stdlib.h>

static void print_number(const char *name, uint64_t number)
{
	printf("\"%s\": %" PRIu64 ", ", name, number);
}

static void print_moved(const struct moved_prologue *moved, const uint8_t *code)
{
	printf("{");
	print_number("jump_at", moved->jump_at);
	print_number("short_jump_at", moved->short_jump_at);
	print_number("resume", moved->call.resume);
	print_number("callee", moved->call.callee);
	print_number("callee_at", moved->call.callee_at);
	print_number("detours", moved->detours);
	print_number("copies_most", moved->stack_bytes == MOST_STACK_BYTES);
	printf("\"code\": \"");
	for (unsigned int i = 0; i < moved->code_bytes; i++)
		printf("%02x", code[i]);
	puts("\"}");
}

int main(int argc, char **argv)
{
	uint64_t bias, routine;
	struct code_map *map;
	char line[128];
	Elf *elf;

	if (argc != 4)
		errx(2, "usage: place FILE BIAS ROUTINE");
	bias = strtoull(argv[2], NULL, 0);
	routine = strtoull(argv[3], NULL, 0);
	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ_MMAP, NULL);
	map = elf ? code_map_open(elf) : NULL;
	if (!map)
		errx(1, "cannot read %s", argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		char *rest;
		uint64_t entry = strtoull(line, &rest, 0), size = strtoull(rest, &rest, 0);
		struct moved_prologue moved;
		struct rawpmu_error error;
		uint8_t code[sizeof(moved.code)];

		if (move_prologue(map, entry, size, &moved, &error))
			printf("{\"refusal\": \"%s\"}\n", error.text);
		else if (place_prologue(&moved, bias, routine, strtoull(rest, NULL, 0), code))
			print_moved(&moved, code);
		else
			errx(1, "the prologue at %#" PRIx64 " does not reach", entry);
	}
	code_map_close(map);
	elf_end(elf);
	return 0;
}
