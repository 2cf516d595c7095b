// SPDX-License-Identifier: MIT
/*
 * The code is laid out as follows. At most 4 bytes come before the last displaced instruction, so
 * it has at most three conditional jumps, and always fits.
 *
 *	endbr64
 *	the instructions, with each conditional jump leading to its exit
 *	a jump back, unless the last instruction leaves by itself
 *	the exits: as many jumps as the other paths add, the last of them to the original target
 *	for a call: the jump through its operand, and the routine's address
 */
#include "analysis/prologue/rewrite.h"

#include <string.h>

enum {
	SHORT_JCC = 0x70,
	NEAR_JMP = 0xe9,
	SHORT_JMP = 0xeb,
	INT3 = 0xcc,
	MODRM_MOD = 0xc0,
	MODRM_DISP32 = 0x80,
	MODRM_REG = 0x38,
	MODRM_JMP = 4 << 3,
};

static void put(struct moved_prologue *moved, const void *bytes, size_t count)
{
	memcpy(moved->code + moved->code_bytes, bytes, count);
	moved->code_bytes += count;
}

#define put_bytes(moved, ...) \
	put(moved, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* For a displacement at @at, in the instruction that was put last. */
static void add_fixup(struct moved_prologue *moved, unsigned int at, uint64_t target)
{
	moved->fixups[moved->fixup_count++] = (struct fixup){ target, at, moved->code_bytes };
}

static void put_jump(struct moved_prologue *moved, uint64_t target)
{
	put_bytes(moved, NEAR_JMP, 0, 0, 0, 0);
	add_fixup(moved, moved->code_bytes - 4, target);
}

/* It does nothing but make one path's count of jumps equal to the others'. */
static void put_idle_jump(struct moved_prologue *moved)
{
	put_bytes(moved, SHORT_JMP, 0);
}

static void put_copy(struct moved_prologue *moved, const struct instruction *instruction)
{
	unsigned int start = moved->code_bytes;

	put(moved, instruction->bytes, instruction->decoded.length);
	if (instruction->is_rip_relative)
		add_fixup(moved, start + instruction->decoded.raw.disp.offset, instruction->target);
}

static void put_instruction(struct moved_prologue *moved, const struct instruction *instruction)
{
	if (ends_path(instruction))
		put_idle_jump(moved);
	if (instruction->flow == FLOW_BRANCH)
		put_bytes(moved, SHORT_JCC | (instruction->decoded.opcode & 0x0f), 0);
	else if (instruction->flow == FLOW_CALL)
		put_bytes(moved, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
	else if (instruction->is_direct)
		put_jump(moved, instruction->target);
	else
		put_copy(moved, instruction);
}

/* @branch_end is the offset after the moved conditional jump. */
static void put_exit(struct moved_prologue *moved, unsigned int branch_end, uint64_t target)
{
	moved->code[branch_end - 1] = moved->code_bytes - branch_end;
	for (unsigned int i = 1; i < moved->detours; i++)
		put_idle_jump(moved);
	put_jump(moved, target);
}

static void put_jump_through_operand(struct moved_prologue *moved, const struct instruction *call)
{
	const ZydisDecodedOperand *operand = &call->operands[0];
	uint8_t *modrm = moved->code + moved->code_bytes + call->decoded.raw.modrm.offset;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP) {
		int32_t past_return_address = operand->mem.disp.value + 8;

		put(moved, call->bytes, call->decoded.raw.sib.offset + 1);
		put(moved, &past_return_address, sizeof(past_return_address));
		*modrm = (*modrm & ~MODRM_MOD) | MODRM_DISP32;
	} else {
		put_copy(moved, call);
	}
	*modrm = (*modrm & ~MODRM_REG) | MODRM_JMP;
}

/* @jump_end is the offset after the jump that stands for the call. */
static void put_call_parts(struct moved_prologue *moved, const struct instruction *call,
			   unsigned int jump_end)
{
	moved->call.resume = call->next;
	if (call->is_direct) {
		moved->call.callee = call->target;
	} else {
		moved->call.callee_at = moved->code_bytes;
		put_jump_through_operand(moved, call);
	}
	while (moved->code_bytes % 8)
		put_bytes(moved, INT3);
	moved->call.routine_at = moved->code_bytes;
	moved->code[jump_end - 4] = moved->code_bytes - jump_end;
	put(moved, &(uint64_t){ 0 }, 8);
}

void rewrite(const struct function *function, const struct displaced *displaced,
	     struct moved_prologue *moved)
{
	const struct instruction *last = last_displaced(displaced);
	size_t endbr64_bytes = function->start - function->entry;
	unsigned int ends[JUMP_BYTES] = { 0 };

	moved->original_bytes = displaced->end - function->entry;
	memcpy(moved->original, displaced->instructions[0].bytes - endbr64_bytes,
	       moved->original_bytes);
	moved->detours = 1;
	if (last->flow == FLOW_CALL)
		moved->detours = last->is_direct ? 2 : 3;

	put(moved, moved->original, endbr64_bytes);
	for (size_t i = 0; i < displaced->count; i++) {
		put_instruction(moved, &displaced->instructions[i]);
		ends[i] = moved->code_bytes;
	}
	if (last->flow == FLOW_ONWARD || last->flow == FLOW_BRANCH)
		put_jump(moved, last->next);
	for (size_t i = 0; i < displaced->count; i++)
		if (displaced->instructions[i].flow == FLOW_BRANCH)
			put_exit(moved, ends[i], displaced->instructions[i].target);
	if (last->flow == FLOW_CALL)
		put_call_parts(moved, last, ends[displaced->count - 1]);
}
