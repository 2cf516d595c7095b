// SPDX-License-Identifier: MIT
#include "analysis/flow/timeline.h"
#include "analysis/flow/messages.h"
#include "common/support/histogram.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BITS = 5, USUAL_BUCKETS = 2 * (64 - USUAL_BITS) << USUAL_BITS };
enum { LENGTHS, WAITS, GAPS, BUSY_GAPS, MEASURES };

/* A stream with no thread id is a thread of its own. */
static int by_thread(const void *first, const void *second)
{
	const struct stream *a = ((const struct member *)first)->stream,
			    *b = ((const struct member *)second)->stream;
	const uint64_t one[] = { a->run, a->pid, a->tid, a->tid ? 0 : a->number },
		       other[] = { b->run, b->pid, b->tid, b->tid ? 0 : b->number };

	return memcmp(one, other, sizeof(one));
}

/* Returns each stream's thread, by the stream's number, or NULL if memory ran out. */
static size_t *number_threads(const struct flow *flow)
{
	size_t count = flow->region.member_count;
	size_t *threads = calloc(flow->capture->stream_count, sizeof(*threads));
	struct member *sorted = threads ? calloc(count, sizeof(*sorted)) : NULL;

	if (!sorted) {
		free(threads);
		return NULL;
	}
	memcpy(sorted, flow->region.members, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), by_thread);
	for (size_t i = 0, thread = 0; i < count; i++) {
		thread += i && by_thread(&sorted[i - 1], &sorted[i]);
		threads[sorted[i].stream->number] = thread;
	}
	free(sorted);
	return threads;
}

static int64_t wait_of(struct flow *flow, const struct step *step)
{
	uint32_t earlier = step->hop ? flow->hops[step->hop].earlier[step->index] : NO_INDEX;
	int64_t ns;

	if (earlier != NO_INDEX)
		return ticks_between(record_at(&flow->records[step->hop - 1], earlier)->tsc[1],
				     step->start_tsc);
	if (step->hop || !flow->hops->wait_row)
		return RAWPMU_NO_COUNT;
	ns = wait_since_arrival(step->block->stream,
				record_in(flow->records, step->block, step->index));
	return ns == RAWPMU_NO_COUNT ? ns : (int64_t)((double)ns / flow->ns_per_tick);
}

int follow_timeline(struct flow *flow, timeline_visitor *visit, void *data,
		    struct rawpmu_error *error)
{
	uint64_t *ends = calloc(flow->capture->stream_count, sizeof(*ends));
	size_t *threads = number_threads(flow);
	struct sweep sweep;
	bool ready = sweep_start(&sweep, flow->records, flow->hop_count) && ends && threads;

	for (struct timed_pass p; ready && (p.step = sweep_next(&sweep));) {
		const struct block *block = p.step->block;
		bool follows_gap = follows_unrecorded(block, p.step->index);
		uint64_t *end;

		p.thread = threads[block->stream->number];
		end = &ends[p.thread];
		p.length = MAX(ticks_between(p.step->start_tsc, p.step->end_tsc), 0);
		p.wait = wait_of(flow, p.step);
		p.gap = *end && !follows_gap ? MAX(ticks_between(*end, p.step->start_tsc), 0) :
					       RAWPMU_NO_COUNT;
		p.starts_thread = !follows_gap && !position_in(block, p.step->index);
		*end = MAX(*end, p.step->start_tsc + p.length);
		visit(&p, data);
	}
	sweep_end(&sweep);
	free(threads);
	free(ends);
	return ready ? flow_failure(flow, error) : out_of_memory(error);
}

struct counts {
	uint64_t total, buckets[USUAL_BUCKETS];
};

static void add_value(struct counts *counts, int64_t value)
{
	if (value == RAWPMU_NO_COUNT)
		return;
	counts->total++;
	counts->buckets[bucket_of(value, USUAL_BITS)]++;
}

static void count_pass(const struct timed_pass *pass, void *data)
{
	struct counts *counts = (struct counts *)data + (size_t)pass->step->hop * MEASURES;

	add_value(&counts[LENGTHS], pass->length);
	add_value(&counts[WAITS], pass->wait);
	add_value(&counts[GAPS], pass->gap);
	if (pass->wait >= pass->gap)
		add_value(&counts[BUSY_GAPS], pass->gap);
}

/* Returns the value below which @share of them lie, and sets the @mean of those. */
static int64_t lowest_part(const struct counts *counts, double share, double *mean)
{
	double seen = 0, sum = 0;
	int64_t value = 0;

	for (size_t i = 0; seen < share * (double)counts->total; i++) {
		struct bucket bucket = bucket_at(i, USUAL_BITS);

		value = bucket.least + (int64_t)(BIT(bucket.shift) / 2);
		seen += (double)counts->buckets[i];
		sum += (double)counts->buckets[i] * (double)value;
	}
	*mean = sum / MAX(seen, 1);
	return value;
}

int find_usual(struct flow *flow, struct usual *usual, struct rawpmu_error *error)
{
	struct counts *all = calloc((size_t)flow->hop_count * MEASURES, sizeof(*all));
	int result = all ? follow_timeline(flow, count_pass, all, error) : out_of_memory(error);

	for (unsigned int hop = 0; hop < flow->hop_count && !result; hop++) {
		const struct counts *counts = all + (size_t)hop * MEASURES;
		double unused;
		int64_t any_gap = lowest_part(&counts[GAPS], 0.5, &unused),
			busy_gap = lowest_part(&counts[BUSY_GAPS], 0.5, &unused);

		usual[hop].length = lowest_part(&counts[LENGTHS], 0.5, &unused);
		lowest_part(&counts[LENGTHS], 0.95, &usual[hop].mean_length);
		usual[hop].gap = MIN(any_gap, busy_gap);
		usual[hop].least_wait = lowest_part(&counts[WAITS], 0.1, &unused);
	}
	free(all);
	return result;
}
