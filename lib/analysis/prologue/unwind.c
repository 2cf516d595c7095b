// SPDX-License-Identifier: MIT
#include "analysis/prologue/unwind.h"
#include "analysis/prologue/eh_frame.h"

#include <dwarf.h>
#include <stdlib.h>

/* In the order of their DWARF numbers. */
static const ZydisRegister registers[] = {
	ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RBX,
	ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSP,
	ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,	ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R11,
	ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15,
};

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

int unwind_open(struct unwind *unwind, struct image *image)
{
	int err;

	*unwind = (struct unwind){ 0 };
	err = read_eh_frame(image, &unwind->fdes, &unwind->fde_count);
	if (err || !unwind->fdes)
		return err;
	qsort(unwind->fdes, unwind->fde_count, sizeof(struct span), by_start);
	unwind->cfi = dwarf_getcfi_elf(image->elf);
	return unwind->cfi ? 0 : -ENOEXEC;
}

void unwind_close(struct unwind *unwind)
{
	if (unwind->cfi)
		dwarf_cfi_end(unwind->cfi);
	free(unwind->fdes);
}

const struct span *fde_at(const struct unwind *unwind, uint64_t address)
{
	size_t low = 0, high = unwind->fde_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (unwind->fdes[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < unwind->fdes[low - 1].end ? &unwind->fdes[low - 1] : NULL;
}

static bool returns_through_stack(Dwarf_Frame *frame)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	return column >= 0 && !is_signal &&
	       !dwarf_frame_register(frame, column, room, &ops, &count) && count == 2 &&
	       ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	       ops[1].number == (Dwarf_Word)-8;
}

struct frame_rule frame_rule_at(const struct unwind *unwind, uint64_t address)
{
	struct frame_rule rule = { .base = ZYDIS_REGISTER_NONE };
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t count;

	if (!unwind->cfi || dwarf_cfi_addrframe(unwind->cfi, address, &frame))
		return rule;
	if (!dwarf_frame_cfa(frame, &ops, &count) && count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < ARRAY_SIZE(registers)) {
		rule.base = registers[ops->number];
		rule.offset = (int32_t)ops->number2;
		rule.is_as_called = rule.base == ZYDIS_REGISTER_RSP && ops->number2 == 8 &&
				    returns_through_stack(frame);
	}
	free(frame);
	return rule;
}
