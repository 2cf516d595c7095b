/* SPDX-License-Identifier: MIT */
/* The instructions that a jump takes the place of, if each of them can run elsewhere. */
#ifndef ANALYSIS_PROLOGUE_DISPLACED_H
#define ANALYSIS_PROLOGUE_DISPLACED_H

#include "analysis/prologue/function.h"
#include "common/hooking/moved.h"

struct displaced {
	struct instruction instructions[JUMP_BYTES];
	size_t count;
	uint64_t end; /* of the last instruction or of the jump, whichever is later */
};

/* Takes those under a jump of @jump_bytes at the function's start, up to the first ret or jmp. */
int displace(const struct function *function, unsigned int jump_bytes, struct displaced *displaced,
	     struct rawpmu_error *error);

static inline const struct instruction *last_displaced(const struct displaced *displaced)
{
	return &displaced->instructions[displaced->count - 1];
}

#endif
