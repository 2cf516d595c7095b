// SPDX-License-Identifier: MIT
#include "analysis/prologue/displaced.h"

#include <inttypes.h>

static bool is_jcc(const ZydisDecodedInstruction *decoded)
{
	return (decoded->opcode & 0xf0) ==
	       (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);
}

/* Signal handlers, debuggers and the kernel look at where these are. */
static bool traps(const ZydisDecodedInstruction *decoded)
{
	return decoded->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
	       decoded->meta.category == ZYDIS_CATEGORY_SYSCALL ||
	       decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
	       decoded->mnemonic == ZYDIS_MNEMONIC_UD0 || decoded->mnemonic == ZYDIS_MNEMONIC_UD1 ||
	       decoded->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static bool is_movable(const struct instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;

	if (traps(decoded) || (instruction->is_rip_relative && decoded->address_width != 64))
		return false;
	if (instruction->flow == FLOW_ONWARD)
		return decoded->meta.category != ZYDIS_CATEGORY_RET; /* iret */
	/* Intel and AMD disagree on what an operand-size prefix does to a transfer. */
	if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    (decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !decoded->raw.rex.W))
		return false;
	return instruction->flow != FLOW_BRANCH || is_jcc(decoded);
}

/* The jump through a moved call's operand runs after the return address has been pushed. */
static bool survives_push(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return operand->reg.value != ZYDIS_REGISTER_RSP;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return true;
	if (operand->mem.base != ZYDIS_REGISTER_RSP)
		return operand->mem.base != ZYDIS_REGISTER_ESP;
	return operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.disp.value >= 0 &&
	       operand->mem.disp.value <= INT32_MAX - 8;
}

static bool takes_return_address(const struct instruction *first)
{
	for (unsigned int i = 0; i < first->decoded.operand_count; i++) {
		const ZydisDecodedOperand *operand = &first->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
		    operand->mem.base == ZYDIS_REGISTER_RSP && !operand->mem.disp.value)
			return true;
	}
	return first->decoded.mnemonic == ZYDIS_MNEMONIC_POP;
}

static bool gets_pc(const struct function *function, const struct instruction *call)
{
	struct instruction first;

	if (!call->is_direct)
		return false;
	if (call->target > function->start && call->target < function->end)
		return true;
	return !decode_at(function->image, skip_endbr64(function->image, call->target), &first) ||
	       takes_return_address(&first);
}

static int check_call(const struct function *function, const struct instruction *call,
		      uint64_t jump_end, struct rawpmu_error *error)
{
	const char *fault = NULL;

	if (call->next < jump_end)
		fault = "would return into the jump to the hook";
	else if (!survives_push(&call->operands[0]))
		fault = "has an operand that the return address could overwrite";
	else if (gets_pc(function, call))
		fault = "is made for the sake of its return address";
	else if (marks_at(function->image, pointer_behind(function->image, call)) &
		 MARK_LOADER_SLOT)
		fault = "is to dlopen or dlsym, which look at their return address";
	if (!fault)
		return 0;
	return refuse(error, "it cannot be moved: the call at +%" PRIu64 " %s",
		      call->address - function->entry, fault);
}

int displace(const struct function *function, unsigned int jump_bytes, struct displaced *displaced,
	     struct rawpmu_error *error)
{
	uint64_t at = function->start, jump_end = at + jump_bytes;
	struct instruction *instruction;

	displaced->count = 0;
	do {
		instruction = &displaced->instructions[displaced->count++];
		if (at >= function->end || !decode_at(function->image, at, instruction))
			return refuse(error, "it is too short: it runs on into the code after it");
		if (!is_movable(instruction))
			return refuse(error,
				      "it cannot be moved: the %s at +%" PRIu64
				      " must stay where it is",
				      ZydisMnemonicGetString(instruction->decoded.mnemonic),
				      at - function->entry);
		at = instruction->next;
	} while (at < jump_end && !ends_path(instruction) && instruction->flow != FLOW_CALL);

	displaced->end = MAX(at, jump_end);
	for (at = function->entry; at < displaced->end; at++)
		if (marks_at(function->image, at) & MARK_RELOCATED)
			return refuse(error, "it cannot be moved: "
					     "the loader writes to its first instructions");
	return instruction->flow == FLOW_CALL ? check_call(function, instruction, jump_end, error) :
						0;
}
