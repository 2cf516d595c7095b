// SPDX-License-Identifier: MIT
/* A thousand threads can have thirty values each, so a histogram spans only what it has seen. */
#include "analysis/capture/histograms.h"
#include "common/support/histogram.h"

#include <stdlib.h>
#include <string.h>

enum { SPARE_BUCKETS = 32 };

struct value_counts {
	uint32_t *counts;
	uint32_t first, room; /* The buckets that .counts has. */
	uint32_t used;
	int64_t least, greatest;
	uint64_t sum;
};

static bool widen(struct value_counts *v, uint32_t bucket)
{
	uint32_t first = v->room && bucket >= v->first ? v->first : bucket - SPARE_BUCKETS;
	uint32_t end = v->room && bucket < v->first ? v->first + v->room : bucket + SPARE_BUCKETS;
	uint32_t *counts = calloc(end - first, sizeof(*counts));

	if (!counts)
		return false;
	if (v->room)
		memcpy(counts + (v->first - first), v->counts, v->room * sizeof(*counts));
	free(v->counts);
	v->counts = counts;
	v->first = first;
	v->room = end - first;
	return true;
}

bool histograms_add(struct histograms *h, const struct pass *pass)
{
	size_t cells = (size_t)h->rows * h->columns;
	struct value_counts **group = &h->by_flags[pass->flags];

	if (!*group && !(*group = calloc(cells, sizeof(**group))))
		return false;
	for (size_t i = 0; i < cells; i++) {
		struct value_counts *v = *group + i;
		int64_t value = pass->values[i];
		uint32_t bucket;

		if (value == RAWPMU_NO_COUNT)
			continue;
		bucket = bucket_of(value, THINNED_BITS);
		if (unlikely(bucket - v->first >= v->room) && !widen(v, bucket))
			return false;
		if (unlikely(!v->used))
			v->least = v->greatest = value;
		if (unlikely(!v->counts[bucket - v->first]++)) {
			v->used++;
			h->buckets_used++;
		}
		v->least = MIN(v->least, value);
		v->greatest = MAX(v->greatest, value);
		v->sum += value;
	}
	return true;
}

static void take_buckets(struct value_counts *v, struct chunk_contents *c)
{
	uint32_t last = bucket_of(v->least, THINNED_BITS);

	for (uint32_t bucket = last; v->used; bucket++) {
		uint32_t *count = &v->counts[bucket - v->first];

		if (!*count)
			continue;
		c->buckets[c->thinning.buckets++] =
			(struct histogram_bucket){ bucket - last, *count };
		last = bucket;
		*count = 0;
		v->used--;
	}
	v->sum = 0;
}

bool histograms_take(struct histograms *h, struct chunk_contents *c)
{
	c->histograms = calloc(h->buckets_used + 1, sizeof(*c->histograms));
	c->buckets = calloc(h->buckets_used + 1, sizeof(*c->buckets));
	if (!c->histograms || !c->buckets)
		return false;
	for (uint32_t flags = 0; flags < ARRAY_SIZE(h->by_flags); flags++) {
		for (uint32_t i = 0; h->by_flags[flags] && i < h->rows * h->columns; i++) {
			struct value_counts *v = &h->by_flags[flags][i];

			if (!v->used)
				continue;
			c->histograms[c->thinning.histograms++] = (struct histogram_head){
				flags,	  i / h->columns, i % h->columns, v->used,
				v->least, v->greatest,	  (int64_t)v->sum
			};
			take_buckets(v, c);
		}
	}
	h->buckets_used = 0;
	return true;
}

void histograms_free(struct histograms *h)
{
	for (size_t flags = 0; flags < ARRAY_SIZE(h->by_flags); flags++) {
		for (size_t i = 0; h->by_flags[flags] && i < (size_t)h->rows * h->columns; i++)
			free(h->by_flags[flags][i].counts);
		free(h->by_flags[flags]);
	}
}
