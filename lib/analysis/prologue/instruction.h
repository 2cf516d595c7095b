/* SPDX-License-Identifier: MIT */
/* One decoded instruction, and where it sends control. */
#ifndef ANALYSIS_PROLOGUE_INSTRUCTION_H
#define ANALYSIS_PROLOGUE_INSTRUCTION_H

#include "analysis/prologue/image.h"

#include <Zydis/Zydis.h>

enum flow {
	FLOW_ONWARD,
	FLOW_BRANCH, /* conditional: jcc, loop, jrcxz or xbegin */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

struct instruction {
	uint64_t address, next;
	const uint8_t *bytes;
	enum flow flow;
	bool is_direct, is_rip_relative;
	uint64_t target; /* of a direct transfer, or the address of a RIP-relative operand */
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Returns false unless there is a valid instruction at @address, in a section of code. */
bool decode_at(const struct image *image, uint64_t address, struct instruction *instruction);

/* The same for a whole section: it is faster, and leaves out the operands and the flags. */
void skimmer_init(ZydisDecoder *skimmer);
bool skim(const ZydisDecoder *skimmer, const struct section *section, uint64_t address,
	  struct instruction *instruction);

/* Decodes the first instruction at or after *@at in @span, and moves *@at past it. */
bool decode_next(const struct image *image, struct span span, uint64_t *at,
		 struct instruction *instruction);
#define for_each_instruction(instruction, image, span) \
	for (uint64_t at_ = (span).start; decode_next(image, span, &at_, instruction);)

/* Returns the address after the endbr64 at @address, or @address if there is none. */
uint64_t skip_endbr64(const struct image *image, uint64_t address);

static inline bool ends_path(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN;
}

static inline bool is_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

#endif
