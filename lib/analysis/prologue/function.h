/* SPDX-License-Identifier: MIT */
/* A function, with the code that it runs in its own frame: what it jumps to, as against calls. */
#ifndef ANALYSIS_PROLOGUE_FUNCTION_H
#define ANALYSIS_PROLOGUE_FUNCTION_H

#include "analysis/prologue/instruction.h"
#include "analysis/prologue/unwind.h"

enum { MOST_PARTS = 64 };
/* In a stripped file, a .cold part differs from a function in that nothing but jumps reach it. */
enum { MARKS_OF_A_FUNCTION = MARK_SYMBOL | MARK_CALLED | MARK_TAKEN };

struct part {
	struct span span;
	bool is_own; /* It is the function or its .cold part, and not the target of a tail call. */
};

struct function {
	const struct image *image;
	const struct unwind *unwind;
	uint64_t entry, end;
	uint64_t start; /* after any endbr64 */

	struct part parts[MOST_PARTS]; /* The function itself is the first. */
	size_t part_count;
	bool has_unknown_parts; /* It jumps to another file, through a pointer, or too far afield.
				 */
};

/* Fills in the parts, given the rest. */
void find_parts(struct function *function);

/* Returns the address of the pointer that a call or jump goes through, even by a PLT, or 0. */
uint64_t pointer_behind(const struct image *image, const struct instruction *transfer);

#define refuse(error, ...) fail(error, ENOTSUP, __VA_ARGS__)

#endif
