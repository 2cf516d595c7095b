// SPDX-License-Identifier: MIT
#include "analysis/prologue/padding.h"
#include "common/hooking/moved.h"

static bool is_unreached_filler(const struct image *image, const struct instruction *instruction)
{
	for (uint64_t at = instruction->address; at < instruction->next; at++)
		if (marks_at(image, at) & ~MARK_INSTRUCTION)
			return false;
	return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
	       instruction->decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
}

uint64_t padding_end(const struct image *image, const struct instruction *last)
{
	struct instruction filler;
	uint64_t end = last->next;

	while (ends_path(last) && decode(image, end, &filler) &&
	       is_unreached_filler(image, &filler))
		end = filler.next;
	return end;
}

/* A signal may arrive at the jump, and its handler may unwind. */
static bool unwinds_as_entry(const struct function *function, uint64_t address)
{
	return !fde_at(function->unwind, address) ||
	       frame_rule_at(function->unwind, address).is_as_called;
}

uint64_t find_padding(const struct function *function)
{
	uint64_t furthest = function->start + SHORT_JUMP_BYTES + INT8_MAX;
	struct instruction last;

	for (uint64_t at = function->start; at < function->end; at = last.next) {
		if (at > function->start &&
		    marks_at(function->image, at) & (MARK_SYMBOL | MARK_FDE | MARK_CALLED))
			break;
		if (!decode(function->image, at, &last) || last.next > furthest)
			break;
		if (last.next >= function->start + SHORT_JUMP_BYTES &&
		    padding_end(function->image, &last) >= last.next + JUMP_BYTES &&
		    unwinds_as_entry(function, last.next))
			return last.next;
	}
	return 0;
}
