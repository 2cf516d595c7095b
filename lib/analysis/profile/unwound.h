/* SPDX-License-Identifier: MIT */
/* The stacks that `perf script` unwound, kept until their samples are tallied. */
#ifndef ANALYSIS_PROFILE_UNWOUND_H
#define ANALYSIS_PROFILE_UNWOUND_H

#include "analysis/profile/perf_data.h"

#include <stdio.h>

struct unwound_frame {
	const char *path;
	uint64_t offset; /* in that file; for the kernel and for JIT code, an address */
};

struct unwound_stack {
	size_t first, depth; /* in .frames, innermost first */
	size_t next; /* 1 plus the index of the next stack of the same thread and time, or 0 */
};

/* All zeros is empty. */
struct unwound {
	struct unwound_frame *frames;
	struct unwound_stack *stacks;
	size_t frame_count, stack_count;
	struct numbering path_numbers;
	char **paths;
	struct numbering moments; /* by thread and time */
	struct stack_queue *queues;
};

/* Reads the output of `perf script --ns -F tid,time,ip,dso`, with or without the time. */
int unwound_read(struct unwound *unwound, FILE *script);
/* Returns the sample's stack, or NULL. Samples of one thread and time get theirs in turn. */
const struct unwound_stack *unwound_take(struct unwound *unwound, uint32_t tid, uint64_t time);
void unwound_free(struct unwound *unwound);

#endif
