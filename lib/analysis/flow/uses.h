/* SPDX-License-Identifier: MIT */
/* The passes of a region so far, numbered from 1 in order of time, and found by their tag. */
#ifndef ANALYSIS_FLOW_USES_H
#define ANALYSIS_FLOW_USES_H

#include "common/support/base.h"

/* One use of a tag. It is packed, since these are most of a join's memory. */
struct __attribute__((packed, aligned(4))) use {
	uint64_t tag;
	uint32_t older; /* The number of an earlier use of the tag, or 0. */
	uint32_t index; /* Of its record. */
	uint16_t lane; /* Its thread, among those of the run. */
	uint8_t successors; /* How many passes were joined to it, up to 2. */
	bool taken : 1; /* A later pass has accounted for it, even if not with certainty. */
	bool doubtful : 1; /* A pass that might have been its own was not joined. */
};

struct uses {
	struct use *list;
	uint32_t count;
	uint32_t *slots; /* Each has a tag's latest use in its low bits, and some of its hash above.
			  */
	size_t slot_count, bytes;
	uint32_t number_mask;
};

/* Makes room for @most uses. False if memory ran out; they must be freed either way. */
bool uses_init(struct uses *uses, uint32_t most);
void uses_free(struct uses *uses);
void uses_clear(struct uses *uses);
/* Returns the new use's number, and sets its .older. */
uint32_t uses_add(struct uses *uses, uint64_t tag, uint32_t index, uint16_t lane);
/* The number of the tag's latest use, or 0. */
uint32_t uses_find(const struct uses *uses, uint64_t tag);
void uses_prefetch(const struct uses *uses, uint64_t tag);

#endif
