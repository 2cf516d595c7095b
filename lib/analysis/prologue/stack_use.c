// SPDX-License-Identifier: MIT
#include "analysis/prologue/stack_use.h"
#include "common/hooking/moved.h"

#include <inttypes.h>

enum { RETURN_ADDRESS_AT = -8 };
#define UNKNOWN INT64_MIN

/* Offsets are from the CFA, where the stack arguments start. */
struct stack_use {
	int64_t end; /* of the furthest access that can be seen */
	bool is_open_ended; /* There may be others, through a pointer or an index. */
};

/* Where %rsp and %rbp point, for code without unwind information. */
struct pointers {
	int64_t rsp, rbp;
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool writes(const struct instruction *instruction, ZydisRegister name)
{
	for (unsigned int i = 0; i < instruction->decoded.operand_count; i++)
		if (is_register(&instruction->operands[i], name) &&
		    instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return true;
	return false;
}

/* Notes the accesses through @base, which points @offset bytes from the CFA. */
static void note_accesses(struct stack_use *use, const struct instruction *instruction,
			  ZydisRegister base, int64_t offset)
{
	const ZydisDecodedOperand *operands = instruction->operands;

	if (offset == UNKNOWN || instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
	    (instruction->decoded.operand_count && is_register(operands, ZYDIS_REGISTER_RSP)))
		return;
	for (unsigned int i = 0; i < instruction->decoded.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		bool is_address;
		int64_t at;

		if (is_register(operand, base) && offset >= RETURN_ADDRESS_AT &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			use->is_open_ended = true;
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base != base)
			continue;
		at = offset + operand->mem.disp.value;
		is_address = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
		if (at >= RETURN_ADDRESS_AT &&
		    (is_address || operand->mem.index != ZYDIS_REGISTER_NONE))
			use->is_open_ended = true;
		use->end = MAX(use->end, at + (is_address ? 0 : operand->size / 8));
	}
}

static int64_t moved_by(int64_t offset, int64_t bytes)
{
	return offset == UNKNOWN ? UNKNOWN : offset + bytes;
}

static int64_t pointer_in(const struct pointers *pointers, ZydisRegister name)
{
	if (name == ZYDIS_REGISTER_RSP)
		return pointers->rsp;
	return name == ZYDIS_REGISTER_RBP ? pointers->rbp : UNKNOWN;
}

/* Returns where register @name points after an instruction that writes it. */
static int64_t pointer_after(const struct pointers *before, const struct instruction *instruction,
			     ZydisRegister name)
{
	const ZydisDecodedOperand *source = &instruction->operands[1];
	int64_t old = pointer_in(before, name);
	bool is_rsp = name == ZYDIS_REGISTER_RSP;

	switch (instruction->decoded.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return old;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return moved_by(old, -8);
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		return is_rsp ? moved_by(old, 8) : UNKNOWN;
	case ZYDIS_MNEMONIC_LEAVE:
		return is_rsp ? moved_by(before->rbp, 8) : UNKNOWN;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return UNKNOWN;
		return moved_by(old, instruction->decoded.mnemonic == ZYDIS_MNEMONIC_ADD ?
					     source->imm.value.s :
					     -source->imm.value.s);
	case ZYDIS_MNEMONIC_MOV:
		if (source->type != ZYDIS_OPERAND_TYPE_REGISTER)
			return UNKNOWN;
		return pointer_in(before, source->reg.value);
	case ZYDIS_MNEMONIC_LEA:
		if (source->mem.index != ZYDIS_REGISTER_NONE)
			return UNKNOWN;
		return moved_by(pointer_in(before, source->mem.base), source->mem.disp.value);
	default:
		return UNKNOWN;
	}
}

/* The code after a ret or jmp is taken to have the stack that the last conditional jump had. */
static void read_without_cfi(const struct function *function, struct span span,
			     struct stack_use *use)
{
	struct pointers now = { RETURN_ADDRESS_AT, UNKNOWN }, at_branch = now;
	struct instruction instruction;

	for_each_instruction(&instruction, function->image, span)
	{
		struct pointers before = now;

		note_accesses(use, &instruction, ZYDIS_REGISTER_RSP, now.rsp);
		note_accesses(use, &instruction, ZYDIS_REGISTER_RBP, now.rbp);
		if (writes(&instruction, ZYDIS_REGISTER_RSP))
			now.rsp = pointer_after(&before, &instruction, ZYDIS_REGISTER_RSP);
		if (writes(&instruction, ZYDIS_REGISTER_RBP))
			now.rbp = pointer_after(&before, &instruction, ZYDIS_REGISTER_RBP);
		if (instruction.flow == FLOW_BRANCH)
			at_branch = now;
		else if (ends_path(&instruction))
			now = at_branch;
		if (now.rsp == UNKNOWN && now.rbp == UNKNOWN)
			use->is_open_ended = true;
	}
}

static void read_with_cfi(const struct function *function, struct span span, struct stack_use *use)
{
	struct instruction instruction;

	for_each_instruction(&instruction, function->image, span)
	{
		struct frame_rule rule = frame_rule_at(function->unwind, instruction.address);

		if (rule.base == ZYDIS_REGISTER_NONE)
			use->is_open_ended = true;
		else
			note_accesses(use, &instruction, rule.base, -rule.offset);
	}
}

int choose_stack_bytes(const struct function *function, uint32_t *bytes, struct rawpmu_error *error)
{
	/* A tail call passes the stack arguments on, without a sign of how many there are. */
	struct stack_use use = { .is_open_ended = function->has_unknown_parts };

	for (size_t i = 0; i < function->part_count; i++) {
		struct span span = function->parts[i].span;

		if (fde_at(function->unwind, span.start))
			read_with_cfi(function, span, &use);
		else
			read_without_cfi(function, span, &use);
	}
	if (use.end > MOST_STACK_BYTES)
		return refuse(error,
			      "its stack arguments are too large: it uses %" PRId64
			      " bytes of them, and a hook passes on %d",
			      use.end, MOST_STACK_BYTES);
	*bytes = use.is_open_ended || use.end > USUAL_STACK_BYTES ? MOST_STACK_BYTES :
								    USUAL_STACK_BYTES;
	return 0;
}
