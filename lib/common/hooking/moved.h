/* SPDX-License-Identifier: MIT */
/*
 * A function's first instructions, rewritten to run elsewhere so that a jump can take their place.
 * The recorder makes this from a file, and the hooked process places it. Addresses are the file's.
 */
#ifndef COMMON_HOOKING_MOVED_H
#define COMMON_HOOKING_MOVED_H

#include "common/support/base.h"

enum { JUMP_BYTES = 5, SHORT_JUMP_BYTES = 2, MOST_DETOURS = 3 };
/* How much of its caller's stack a hooked function finds copied above its return address. */
enum { USUAL_STACK_BYTES = 64, MOST_STACK_BYTES = 1024 };

/* A 32-bit displacement at offset .at of the code, from the end of its instruction at .end. */
struct fixup {
	uint64_t target;
	uint8_t at, end;
};

/*
 * Unwinders know nothing of moved code, so no return address may lie in it. For a call, it jumps
 * to a routine of the hook's that has unwind information. That calls the callee, and then jumps to
 * .resume. Neither touches a register, the flags or the stack.
 */
struct moved_call {
	uint64_t resume; /* the call's own return address, or 0 if no call was moved */
	uint64_t callee; /* 0 if the call is indirect */
	uint8_t callee_at; /* then the offset of a jump through the call's operand */
	uint8_t routine_at; /* the offset of 8 bytes that take the routine's address */
};

struct moved_prologue {
	uint64_t entry;
	/* The jump to the hook goes at the entry, after its endbr64, or in padding nearby. */
	uint64_t jump_at;
	uint64_t short_jump_at; /* where a short jump to that padding goes, or 0 */
	uint8_t original[32], original_bytes; /* what the process must find at the entry */

	/* It starts with a copy of any endbr64, so that a pass holds the whole function. */
	uint8_t code[96], code_bytes;
	struct fixup fixups[8];
	uint8_t fixup_count;
	struct moved_call call;

	/*
	 * The jumps that moving has added, which are the same on every path: 1, or with the
	 * routine's, 2 for a direct call and 3 for an indirect one. Calibration subtracts them.
	 */
	uint8_t detours;
	uint32_t stack_bytes; /* USUAL_STACK_BYTES or MOST_STACK_BYTES */
};

/*
 * Writes the code to @to, to run at @address, for a file that is loaded at @bias. Returns false if
 * a displacement does not reach.
 */
bool place_prologue(const struct moved_prologue *moved, uint64_t bias, uint64_t call_routine,
		    uint64_t address, uint8_t *to);

#endif
