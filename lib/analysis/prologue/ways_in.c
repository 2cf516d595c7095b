// SPDX-License-Identifier: MIT
#include "analysis/prologue/ways_in.h"
#include "analysis/prologue/references.h"
#include "common/support/array.h"

#include <inttypes.h>

static const struct way_in {
	unsigned int marks;
	const char *text;
} ways_in[] = {
	{ MARK_JUMPED_TO | MARK_BRANCHED_TO, "other code jumps to" },
	{ MARK_CALLED, "a call leads to" },
	{ MARK_LANDING_PAD, "an exception lands at" },
	{ MARK_IN_TABLE, "a jump table leads to" },
	{ MARK_TAKEN, "the file holds the address of" },
	{ MARK_SYMBOL | MARK_COLD, "another symbol starts at" },
	{ MARK_FDE, "other unwind information starts at" },
};

int check_loops(const struct function *function, uint64_t end, struct rawpmu_error *error)
{
	struct span first = { function->entry, end };
	struct instruction instruction;

	for_each_item(part, &function->parts[0], function->part_count) {
		if (!part->is_own)
			continue;
		for_each_instruction(&instruction, function->image, part->span)
		{
			if (is_jump(&instruction) && instruction.is_direct &&
			    span_holds(first, instruction.target))
				return refuse(error,
					      "it is jumped into: it has its own jump to +%" PRIu64,
					      instruction.target - function->entry);
			if (table_leads_into(function->image, &instruction, first))
				return refuse(error, "it is jumped into: "
						     "its own jump table leads to its first bytes");
		}
	}
	return 0;
}

/* Other functions may call the start or jump to it, as linkers do to skip an endbr64. */
static unsigned int harmful_marks(const struct function *function, uint64_t address)
{
	if (address == function->entry)
		return MARK_LANDING_PAD;
	if (address == function->start)
		return MARK_LANDING_PAD | MARK_IN_TABLE | MARK_TAKEN | MARK_SYMBOL | MARK_COLD |
		       MARK_FDE;
	return ~0U;
}

int check_ways_in(const struct function *function, uint64_t end, struct rawpmu_error *error)
{
	for (uint64_t at = function->entry; at < end; at++) {
		unsigned int marks = marks_at(function->image, at) & harmful_marks(function, at);

		for (size_t i = 0; i < ARRAY_SIZE(ways_in); i++)
			if (marks & ways_in[i].marks)
				return refuse(error, "it is jumped into: %s +%" PRIu64,
					      ways_in[i].text, at - function->entry);
	}
	return 0;
}
