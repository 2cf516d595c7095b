/* SPDX-License-Identifier: MIT */
/* What a file's unwind information says of an address. */
#ifndef ANALYSIS_PROLOGUE_UNWIND_H
#define ANALYSIS_PROLOGUE_UNWIND_H

#include "analysis/prologue/image.h"

#include <Zydis/Zydis.h>
#include <elfutils/libdw.h>

struct unwind {
	Dwarf_CFI *cfi;
	struct span *fdes; /* in order of address */
	size_t fde_count;
};

/* The CFA, which is the address of the first stack argument, as a register plus an offset. */
struct frame_rule {
	ZydisRegister base; /* ZYDIS_REGISTER_NONE if it is not that simple, or is unknown */
	int64_t offset;
	bool is_as_called; /* The return address is on top of the stack, and no signal put it there.
			    */
};

int unwind_open(struct unwind *unwind, struct image *image);
void unwind_close(struct unwind *unwind);

const struct span *fde_at(const struct unwind *unwind, uint64_t address);
struct frame_rule frame_rule_at(const struct unwind *unwind, uint64_t address);

#endif
