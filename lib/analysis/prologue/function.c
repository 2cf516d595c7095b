// SPDX-License-Identifier: MIT
#include "analysis/prologue/function.h"

uint64_t pointer_behind(const struct image *image, const struct instruction *transfer)
{
	struct instruction first;

	if (!transfer->is_direct)
		return transfer->target;
	if (decode_at(image, skip_endbr64(image, transfer->target), &first) &&
	    first.flow == FLOW_JUMP && first.is_rip_relative)
		return first.target;
	return 0;
}

static bool is_function(const struct function *function, uint64_t address)
{
	return marks_at(function->image, address) & MARKS_OF_A_FUNCTION &&
	       frame_rule_at(function->unwind, address).is_as_called;
}

static void follow_jump(struct function *function, const struct instruction *jump, bool is_own)
{
	const struct span *fde;

	/* With a frame still on the stack, an indirect jump is a switch and not a tail call. */
	if (!jump->is_direct) {
		if (!fde_at(function->unwind, jump->address) ||
		    frame_rule_at(function->unwind, jump->address).is_as_called)
			function->has_unknown_parts = true;
		return;
	}
	for (size_t i = 0; i < function->part_count; i++)
		if (span_holds(function->parts[i].span, jump->target))
			return;
	fde = fde_at(function->unwind, jump->target);
	if (!fde || pointer_behind(function->image, jump) || function->part_count == MOST_PARTS) {
		function->has_unknown_parts = true;
		return;
	}
	function->parts[function->part_count++] =
		(struct part){ *fde, is_own && !is_function(function, fde->start) };
}

void find_parts(struct function *function)
{
	struct instruction instruction;

	function->parts[0] = (struct part){ { function->entry, function->end }, true };
	function->part_count = 1;
	for (size_t i = 0; i < function->part_count; i++) {
		const struct part *part = &function->parts[i];

		for_each_instruction(&instruction, function->image,
				     part->span) if (is_jump(&instruction))
			follow_jump(function, &instruction, part->is_own);
	}
}
