/* SPDX-License-Identifier: MIT */
/*
 * Builds the functions that run copies of a snippet. They keep their own state in memory and give
 * the snippet a stack of its own, so it may use every register.
 */
#ifndef CLI_COMMANDS_BENCH_PROGRAM_H
#define CLI_COMMANDS_BENCH_PROGRAM_H

#include "commands/bench/assemble.h"

/* How the copies are laid out in a function. */
struct code_layout {
	struct bytes init; /* runs once, before the copies */
	size_t unroll; /* N, the copies in the shorter function */
	size_t loop; /* the turns of a loop around the copies */
	size_t align; /* the first copy's offset from a page boundary */
};

struct program {
	struct bytes snippet;
	struct function {
		uint8_t *start, *init;
		uint8_t *body, *end; /* the copies lie between these */
	} functions[2]; /* of N copies and of 2N */
};

/* A page that the child that runs the snippets shares with the parent that watches it. */
struct watch {
	/* The functions' own state */
	uint64_t saved_rsp, snippet_rsp, turns_left;
	uint64_t calls; /* advanced at entry and at exit, so it is odd while a function runs */
	uint64_t stack_was_ruined;
	uint32_t mxcsr;
	uint16_t x87_control;

	/* How the child crashed, if it did */
	int signal;
	uintptr_t rip, address;
};

/* Maps the page at the first call, which must come before the fork. */
struct watch *watch_page(void);
/* Builds both functions for program.snippet. Exits if they would be too large. */
struct rawpmu_code program_build(struct program *program, const struct code_layout *layout);
/* Takes the scratch buffer and the code of a struct program out of the caches. */
void program_flush(void *program);

#endif
