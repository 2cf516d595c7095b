// SPDX-License-Identifier: MIT
#include "analysis/capture/threads.h"

#include <stdlib.h>
#include <string.h>

/* A stream with no thread id is a thread of its own. */
static int compare_threads(const struct stream *a, const struct stream *b)
{
	const uint64_t first[] = { a->region, a->run, a->pid, a->tid, a->tid ? 0 : a->number },
		       second[] = { b->region, b->run, b->pid, b->tid, b->tid ? 0 : b->number };

	return memcmp(first, second, sizeof(first));
}

static int by_thread_then_number(const void *first, const void *second)
{
	const struct stream *a = *(struct stream *const *)first,
			    *b = *(struct stream *const *)second;
	int order = compare_threads(a, b);

	return order ? order : (int)a->number - (int)b->number;
}

int link_threads(struct capture *capture, struct rawpmu_error *error)
{
	size_t count = capture->stream_count;
	struct stream **sorted = calloc(count + 1, sizeof(struct stream *));

	if (!sorted)
		return out_of_memory(error);
	for (size_t i = 0; i < count; i++)
		sorted[i] = capture->streams[i];
	qsort(sorted, count, sizeof(struct stream *), by_thread_then_number);
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t passes = 0;

		for (; end < count && !compare_threads(sorted[first], sorted[end]); end++) {
			sorted[end]->thread = sorted[first]->number;
			sorted[end]->earlier_passes = passes;
			passes += sorted[end]->passes;
		}
		for (size_t i = first; i < end; i++)
			sorted[i]->thread_passes = passes;
	}
	free(sorted);
	return 0;
}
