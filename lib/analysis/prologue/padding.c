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

	while (ends_path(last) && decode_at(image, end, &filler) &&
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

static bool starts_function(const struct image *image, uint64_t address)
{
	return marks_at(image, address) & (MARK_SYMBOL | MARK_FDE | MARK_CALLED);
}

static bool may_want_padding(const struct image *image, uint64_t entry)
{
	uint64_t start = skip_endbr64(image, entry);
	struct instruction instruction;

	for (uint64_t at = start; at < start + JUMP_BYTES; at = instruction.next) {
		if (!decode_at(image, at, &instruction))
			return false;
		for (uint64_t byte = MAX(at, start + 1); byte < instruction.next; byte++)
			if (marks_at(image, byte) & ~MARK_INSTRUCTION)
				return true;
	}
	return false;
}

/* Looks between @entry and the next function, but not where a jump at @entry would go. */
static uint64_t padding_after(const struct function *function, uint64_t entry)
{
	const struct image *image = function->image;
	uint64_t from = function->start + SHORT_JUMP_BYTES;
	uint64_t lowest = MAX(from + INT8_MIN, skip_endbr64(image, entry) + JUMP_BYTES);
	struct instruction last;

	for (uint64_t at = entry; at == entry || !starts_function(image, at); at = last.next) {
		if (!decode_at(image, at, &last) || last.next > from + INT8_MAX)
			break;
		if (last.next >= lowest && padding_end(image, &last) >= last.next + JUMP_BYTES &&
		    unwinds_as_entry(function, last.next))
			return last.next;
	}
	return 0;
}

/*
 * Padding belongs to the function that it is in or after, if that may want it, and otherwise to
 * the next one that may. So the choice does not depend on which others are hooked.
 */
uint64_t find_padding(const struct function *function)
{
	const struct image *image = function->image;
	uint64_t padding;

	if (!starts_function(image, function->entry) || !may_want_padding(image, function->entry))
		return 0;
	padding = padding_after(function, function->entry);
	for (uint64_t back = 1; !padding && back <= MIN(-INT8_MIN, function->entry); back++) {
		uint64_t neighbour = function->entry - back;

		if (!starts_function(image, neighbour))
			continue;
		if (may_want_padding(image, neighbour))
			break;
		padding = padding_after(function, neighbour);
	}
	return padding;
}
