// SPDX-License-Identifier: MIT
#include "analysis/capture/tallies.h"
#include "common/support/array.h"
#include "common/support/histogram.h"

#define GREATEST_VALUE ((int64_t)BIT(62))

/* The histograms of the passes with the same flags lie together, and the time comes first. */
static bool starts_group(const struct histogram_head *head)
{
	return !head->row && !head->quantity;
}

static uint64_t count_passes(const struct histogram_head *head,
			     const struct histogram_bucket *buckets)
{
	uint64_t passes = 0;

	for_each_item(bucket, buckets, head->buckets)
		passes += bucket->passes;
	return passes;
}

static bool buckets_are_sound(const struct histogram_head *head,
			      const struct histogram_bucket *buckets)
{
	uint64_t number = bucket_of(head->least, THINNED_BITS);

	for_each_item(bucket, buckets, head->buckets) {
		if (!bucket->passes || (bucket == buckets) != !bucket->step)
			return false;
		number += bucket->step;
	}
	return number == bucket_of(head->greatest, THINNED_BITS) &&
	       (head->least == head->greatest || count_passes(head, buckets) > 1);
}

bool histograms_are_sound(const struct stream *stream, const struct chunk_contents *c)
{
	uint64_t used = 0, passes = 0;

	for_each_item(head, c->histograms, c->thinning.histograms) {
		if (head->flags >> FLAG_COUNT || head->row > stream->stage_count ||
		    head->quantity > stream_counters(stream, head->row) ||
		    (!starts_group(head) &&
		     (head == c->histograms || head->flags != head[-1].flags)) ||
		    head->least < -GREATEST_VALUE || head->least > head->greatest ||
		    head->greatest > GREATEST_VALUE || !head->buckets ||
		    head->buckets > c->thinning.buckets - used ||
		    !buckets_are_sound(head, c->buckets + used))
			return false;
		passes += starts_group(head) ? count_passes(head, c->buckets + used) : 0;
		used += head->buckets;
	}
	return used == c->thinning.buckets && passes <= c->thinning.passes;
}

/* The least and the greatest value are known exactly. The others get the middle of their bucket. */
static void visit_buckets(const struct tally_visitor *visitor, const struct histogram_head *head,
			  const struct histogram_bucket *buckets, const struct stream *stream,
			  size_t cell, void *data)
{
	size_t number = bucket_of(head->least, THINNED_BITS);

	for_each_item(bucket, buckets, head->buckets) {
		struct bucket range = bucket_at(number += bucket->step, THINNED_BITS);
		int64_t middle = range.least + (int64_t)(BIT(range.shift) / 2);
		uint64_t passes = bucket->passes;

		if (bucket == buckets) {
			visitor->value(&(struct tallied_value){ stream, cell, head->least, 1 },
				       data);
			passes--;
		}
		if (passes && bucket == buckets + head->buckets - 1) {
			visitor->value(&(struct tallied_value){ stream, cell, head->greatest, 1 },
				       data);
			passes--;
		}
		middle = MAX(MIN(middle, head->greatest), head->least);
		if (passes)
			visitor->value(&(struct tallied_value){ stream, cell, middle, passes },
				       data);
	}
}

void visit_histograms(const struct selection *selection, const struct stream *stream,
		      const struct chunk_contents *c, struct pass *totals, void *data)
{
	const struct captured_region *region = selection->region;
	const struct histogram_head *end = c->histograms + c->thinning.histograms;
	const struct histogram_bucket *buckets = c->buckets;

	for (const struct histogram_head *head = c->histograms; head < end;
	     buckets += head++->buckets) {
		size_t cell = (size_t)head->row * region->columns +
			      (head->quantity ? stream->events[head->quantity - 1].column : 0);

		if (selection->clean && head->flags)
			continue;
		if (starts_group(head)) {
			totals->flags = head->flags;
			totals->weight = count_passes(head, buckets);
			for (size_t i = 0; i < (size_t)region->rows * region->columns; i++)
				totals->values[i] = RAWPMU_NO_COUNT;
		}
		totals->values[cell] = head->sum;
		visit_buckets(selection->tallies, head, buckets, stream, cell, data);
		if (selection->tallies->totals && (head + 1 == end || starts_group(head + 1)))
			selection->tallies->totals(totals, data);
	}
}
