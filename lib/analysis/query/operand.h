/* SPDX-License-Identifier: MIT */
/* Something that a query can ask of a pass by name: its time, its tag, a value or a count. */
#ifndef ANALYSIS_QUERY_OPERAND_H
#define ANALYSIS_QUERY_OPERAND_H

#include "analysis/capture/passes.h"

struct operand {
	enum { OPERAND_TAG, OPERAND_ATTACHED, OPERAND_CELL, OPERAND_TID, OPERAND_RUN } kind;
	unsigned int at; /* An index into the pass's .attached or its .values. */
	bool is_time;
};

/* Returns false if the region has nothing of that name. */
bool find_operand(const struct captured_region *region, const char *name, struct operand *operand);
/* Adds the names that are worth suggesting to a list, unless it has them already. */
void list_operands(const struct captured_region *region, struct buffer *names);

/* Returns false if the pass does not have it. A tag is to be read as unsigned. */
static inline bool read_operand(const struct operand *operand, const struct pass *pass,
				int64_t *value)
{
	switch (operand->kind) {
	case OPERAND_TAG:
		*value = (int64_t)pass->tag;
		return true;
	case OPERAND_ATTACHED:
		*value = pass->attached[operand->at];
		break;
	case OPERAND_CELL:
		*value = pass->values[operand->at];
		break;
	case OPERAND_TID:
		*value = (int64_t)pass->stream->tid;
		break;
	default:
		*value = pass->stream->run;
	}
	return *value != RAWPMU_NO_COUNT;
}

/* Whether it needs more of a pass's table than the whole time. */
static inline bool needs_table(const struct operand *operand)
{
	return operand->kind == OPERAND_CELL && operand->at;
}

#endif
