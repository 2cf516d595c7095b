/* SPDX-License-Identifier: MIT */
/* From the text of a snippet to its machine code, by the system's assembler. */
#ifndef CLI_COMMANDS_BENCH_ASSEMBLE_H
#define CLI_COMMANDS_BENCH_ASSEMBLE_H

#include "common/support/base.h"

enum syntax { SYNTAX_GUESS, SYNTAX_INTEL, SYNTAX_ATT };
enum { SNIPPET_MAX_BYTES = 1 << 20 };

struct bytes {
	uint8_t *data;
	size_t size;
	size_t alignment; /* the largest that a directive asked for; 0 if there is no code */
};

/* Exits at an error, naming @origin and the line, or if the assembler takes over @seconds. */
struct bytes assemble(const char *text, const char *origin, enum syntax syntax, double seconds);

#endif
