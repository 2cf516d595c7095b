// SPDX-License-Identifier: MIT
#include "commands/top/times.h"
#include "common/support/histogram.h"
#include "os/memory.h"

enum { MOST_KEPT = 8192, BITS = 11, OCTAVE_BUCKETS = 1 << BITS };

static size_t octave_count(void)
{
	return bucket_count(BITS) / OCTAVE_BUCKETS;
}

static void count_in_bucket(struct times *times, int64_t ns)
{
	size_t bucket = bucket_of(ns, BITS);
	uint64_t **octave = &times->octaves[bucket / OCTAVE_BUCKETS];

	if (!*octave)
		*octave = allocate(OCTAVE_BUCKETS, sizeof(**octave));
	(*octave)[bucket % OCTAVE_BUCKETS]++;
}

static void start_histogram(struct times *times)
{
	times->octaves = allocate(octave_count(), sizeof(*times->octaves));
	for_each_item(ns, times->kept, times->count)
		count_in_bucket(times, *ns);
	free(times->kept);
	times->kept = NULL;
}

void times_add(struct times *times, int64_t ns)
{
	times->max = times->count ? MAX(times->max, ns) : ns;
	if (times->count < MOST_KEPT) {
		push(times->kept, times->count, ns);
		return;
	}
	if (!times->octaves)
		start_histogram(times);
	count_in_bucket(times, ns);
	times->count++;
}

static int by_value(const void *first, const void *second)
{
	int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;

	return (a > b) - (a < b);
}

static struct bucket bucket_with_rank(const struct times *times, uint64_t rank)
{
	for (size_t bucket = 0;;) {
		const uint64_t *octave = times->octaves[bucket / OCTAVE_BUCKETS];
		uint64_t count = octave ? octave[bucket % OCTAVE_BUCKETS] : 0;

		if (count >= rank)
			return bucket_at(bucket, BITS);
		rank -= count;
		bucket += octave ? 1 : OCTAVE_BUCKETS;
	}
}

struct bounded_time times_percentile(struct times *times, percentile_t percentile)
{
	uint64_t rank = rank_of(percentile, times->count);
	struct bucket bucket;
	int64_t half;

	if (rank >= times->count)
		return (struct bounded_time){ times->count ? times->max : RAWPMU_NO_COUNT, 0 };
	if (!times->octaves) {
		qsort(times->kept, times->count, sizeof(*times->kept), by_value);
		return (struct bounded_time){ times->kept[rank - 1], 0 };
	}
	bucket = bucket_with_rank(times, rank);
	half = (int64_t)(BIT(bucket.shift) / 2);
	return (struct bounded_time){ MIN(bucket.least + half, times->max), half };
}

void times_free(struct times *times)
{
	for (size_t i = 0; times->octaves && i < octave_count(); i++)
		free(times->octaves[i]);
	free(times->octaves);
	free(times->kept);
}
