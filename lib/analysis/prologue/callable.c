// SPDX-License-Identifier: MIT
#include "analysis/prologue/callable.h"

#include <inttypes.h>
#include <sys/syscall.h>

enum {
	STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
		       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF
};

static int refuse_as_part(struct rawpmu_error *error)
{
	return refuse(error,
		      "it is not an ordinary function: it is a part of another, which jumps to it");
}

int check_entry(const struct function *function, struct rawpmu_error *error)
{
	unsigned int marks = marks_at(function->image, function->entry);
	bool has_fde = fde_at(function->unwind, function->entry);

	if (has_fde && !frame_rule_at(function->unwind, function->entry).is_as_called)
		return refuse(error, "it is not an ordinary function: its unwind information "
				     "says that it is not entered by a call");
	/* The .cold part of a function with no frame has ordinary unwind information. */
	if (marks & (MARK_COLD | MARK_BRANCHED_TO) && !(marks & MARKS_OF_A_FUNCTION))
		return refuse_as_part(error);
	if (function->image->has_go && !has_fde)
		return refuse(error, "it is not an ordinary function: "
				     "it is Go code, whose runtime must know every frame");
	return 0;
}

static bool reads_callers_flags(const struct function *function)
{
	struct instruction instruction;

	for_each_instruction(&instruction, function->image, function->parts[0].span)
	{
		const ZydisAccessedFlags *flags = instruction.decoded.cpu_flags;

		/* These only save the flags, or test ones that they set themselves. */
		if (instruction.decoded.mnemonic == ZYDIS_MNEMONIC_PUSHFQ ||
		    instruction.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
		    instruction.decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ||
		    instruction.decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT)
			return false;
		if (flags && flags->tested & STATUS_FLAGS)
			return true;
		if (instruction.flow != FLOW_ONWARD ||
		    (flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) &
				      STATUS_FLAGS))
			return false;
	}
	return false;
}

/* The kernel finds the signal's frame by %rsp, and unwinders know this code by its bytes. */
static bool is_sigreturn(const struct function *function)
{
	struct instruction first, second;

	return decode_at(function->image, function->start, &first) &&
	       first.decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       first.decoded.raw.imm[0].value.u == SYS_rt_sigreturn &&
	       decode_at(function->image, first.next, &second) &&
	       second.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

/* A .cold part that has lost its symbol gives itself away by going back to its function. */
static bool rejoins_another(const struct function *function, const struct instruction *jump)
{
	const struct span *fde = fde_at(function->unwind, jump->target);

	return !(marks_at(function->image, function->entry) & MARKS_OF_A_FUNCTION) &&
	       is_jump(jump) && jump->is_direct && !pointer_behind(function->image, jump) && fde &&
	       fde->start != jump->target && !span_holds(*fde, function->entry) &&
	       marks_at(function->image, fde->start) & MARKS_OF_A_FUNCTION;
}

static int check_instruction(const struct function *function, const struct part *part,
			     const struct instruction *instruction, struct rawpmu_error *error)
{
	const struct image *image = function->image;

	if (instruction->flow == FLOW_RETURN && instruction->decoded.raw.imm[0].value.u)
		return refuse(error, "it is not an ordinary function: it pops its own arguments");
	if (is_jump(instruction) &&
	    marks_at(image, pointer_behind(image, instruction)) & MARK_LOADER_SLOT)
		return refuse(error, "it depends on its caller's address: "
				     "it ends with a jump to dlopen or dlsym");
	if (part == function->parts && rejoins_another(function, instruction))
		return refuse_as_part(error);
	/* A C library cancels a thread only if it finds it between such a function's two labels. */
	if (part == function->parts && instruction->decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL &&
	    instruction->next < function->end && marks_at(image, instruction->next) & MARK_TAKEN)
		return refuse(error, "it cannot be moved: the address of its system call is used, "
				     "as for thread cancellation");
	return 0;
}

/* Past bytes that are not understood, a jump to the entry could go unseen. */
static int check_decodable(const struct function *function, struct rawpmu_error *error)
{
	struct instruction instruction;

	for (uint64_t at = function->entry; at < function->end; at = instruction.next)
		if (!decode_at(function->image, at, &instruction) ||
		    instruction.next > function->end)
			return refuse(error,
				      "it cannot be decoded: the bytes at +%" PRIu64
				      " are no known instruction",
				      at - function->entry);
	return 0;
}

int check_body(const struct function *function, struct rawpmu_error *error)
{
	struct instruction instruction;
	int err = check_decodable(function, error);

	if (err)
		return err;
	if (is_sigreturn(function))
		return refuse(error, "it is not an ordinary function: it returns from a signal");
	if (reads_callers_flags(function))
		return refuse(error, "it is not an ordinary function: "
				     "it reads flags that were set before its entry");
	for (size_t i = 0; i < function->part_count; i++) {
		const struct part *part = &function->parts[i];

		for_each_instruction(&instruction, function->image, part->span)
		{
			err = check_instruction(function, part, &instruction, error);
			if (err)
				return err;
		}
	}
	return 0;
}
