/* SPDX-License-Identifier: MIT */
/* From the text of a snippet to functions that run copies of it. */
#ifndef CLI_BENCH_SNIPPET_H
#define CLI_BENCH_SNIPPET_H

#include "os/cli.h"

enum syntax { SYNTAX_GUESS, SYNTAX_INTEL, SYNTAX_ATT };
enum { SNIPPET_MAX_BYTES = 1 << 20, CODE_MAX_BYTES = 256 << 20, SCRATCH_BYTES = 1 << 20 };

struct bytes {
	uint8_t *data;
	size_t size;
};

/* assemble.c. It exits at an error, and names @origin and the line. */
struct bytes assemble(const char *text, const char *origin, enum syntax syntax, double seconds);

struct shape {
	struct bytes init;
	size_t unroll, loop, align;
};

/* The functions of N and of 2N copies. */
struct program {
	struct bytes snippet;
	struct function {
		uint8_t *start, *init, *body, *end;
	} functions[2];
};

/* Shared by a child that runs snippets and the parent that watches it. */
struct watch {
	uint64_t saved_rsp, turns_left, calls; /* .calls is odd while a function runs */
	uint64_t stack_was_ruined;
	uint32_t mxcsr;
	uint16_t x87_control;
	int signal;
	uintptr_t rip, address;
};

/* program.c */
struct watch *watch_page(void);
struct rawpmu_code program_build(struct program *program, const struct shape *shape);
/* Takes the scratch buffer and the program's code out of the caches. */
void program_flush(void *program);

/* guard.c: runs @work in a child. Returns its status, or exits if a snippet went wrong. */
int run_guarded(int (*work)(void *data), void *data, const struct program *programs, size_t count,
		const struct shape *shape, double timeout);

#endif
