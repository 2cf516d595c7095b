/* SPDX-License-Identifier: MIT */
/* The loaded sections of an ELF file, with marks that say what is known of each address. */
#ifndef ANALYSIS_PROLOGUE_IMAGE_H
#define ANALYSIS_PROLOGUE_IMAGE_H

#include "common/support/base.h"

#include <libelf.h>

enum mark {
	MARK_INSTRUCTION = 1 << 0, /* one starts here */
	MARK_SYMBOL = 1 << 1,
	MARK_COLD = 1 << 2, /* the symbol is that of a function's .cold part */
	MARK_FDE = 1 << 3,
	MARK_CALLED = 1 << 4,
	MARK_JUMPED_TO = 1 << 5,
	MARK_BRANCHED_TO = 1 << 6, /* by a conditional jump */
	MARK_TAKEN = 1 << 7, /* an operand, a relocation or a constant gives this address */
	MARK_IN_TABLE = 1 << 8,
	MARK_LANDING_PAD = 1 << 9,
	MARK_RELOCATED = 1 << 10, /* the loader writes to this byte of code */
	MARK_LOADER_SLOT =
		1 << 11, /* it points to dlopen or the like, which look at their caller */
};

struct span {
	uint64_t start, end;
};

struct section {
	uint64_t start, end;
	const uint8_t *bytes;
	uint16_t *marks;
	bool is_code;
};

struct image {
	Elf *elf;
	struct section *sections; /* in order of address */
	size_t section_count;
	Elf_Scn *eh_frame;
	bool is_fixed; /* It is not position-independent, so any constant may be an address. */
	bool has_go;
};

/* Like every reader of the file in this folder, it returns -ENOEXEC if the file is damaged. */
int image_open(struct image *image, Elf *elf);
void image_close(struct image *image);

const struct section *section_at(const struct image *image, uint64_t address);
/* Reads a little-endian number of up to 8 bytes. Returns false if the file has none there. */
bool read_number(const struct image *image, uint64_t address, size_t bytes, uint64_t *number);

/* An address outside the sections has no marks, and takes none. */
unsigned int marks_at(const struct image *image, uint64_t address);
void add_marks(struct image *image, uint64_t address, unsigned int marks);

static inline bool span_holds(struct span span, uint64_t address)
{
	return address >= span.start && address < span.end;
}

#endif
