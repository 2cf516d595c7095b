// SPDX-License-Identifier: MIT
/*
 * A first reading of the passes finds the histogram bucket that holds each percentile. A bucket
 * that is wider than one value is then divided by 4096 at each further reading. Values under 4096
 * have a bucket each, and larger ones are kept in memory if they are few enough, so the file is
 * usually read only once.
 */
#include "analysis/stats/summary.h"
#include "analysis/stats/histogram.h"
#include "common/support/array.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { STEP_BITS = 12 };
enum { SMALL_VALUES = 2 << SUMMARY_BITS }; /* Each value from 0 up to this has its own bucket. */

/* A percentile that is not yet exact. */
struct target {
	size_t value; /* An index into a pass's values. */
	int64_t *answer;
	struct bucket bucket;
	uint64_t rank; /* Its rank within the bucket, from 1. */
	uint64_t *parts; /* The count in each of the parts that the bucket is divided into. */
};

/* The values of one series that are not small. */
struct large_values {
	int64_t *values;
	size_t count;
};

struct work {
	const struct summary_request *request;
	struct summary *summary;
	size_t value_count, *wanted, wanted_count;
	struct target *targets;
	size_t target_count;
	struct large_values *large;
	size_t large_count;
	bool lost_large_values;
};

/* Most of a histogram is never touched, and a fresh mapping costs nothing for that part. */
static uint64_t *new_histogram(void)
{
	void *memory = mmap(NULL, bucket_count(SUMMARY_BITS) * sizeof(uint64_t),
			    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			    0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, bucket_count(SUMMARY_BITS) * sizeof(uint64_t), MADV_NOHUGEPAGE);
	return memory;
}

static void free_histogram(struct series *series)
{
	if (series->histogram)
		munmap(series->histogram, bucket_count(SUMMARY_BITS) * sizeof(uint64_t));
	series->histogram = NULL;
}

static void add_to_totals(struct series *series, int64_t value, uint64_t times)
{
	series->count += times;
	series->sum += (double)value * (double)times;
	series->min = MIN(series->min, value);
	series->max = MAX(series->max, value);
}

/* Nearly all values are small. Totalling them once, from the histogram, keeps count_pass() fast. */
static void total_small_values(struct series *series)
{
	const uint64_t *times = &series->histogram[bucket_of(0, SUMMARY_BITS)];

	for (int64_t value = 0; value < SMALL_VALUES; value++)
		if (times[value])
			add_to_totals(series, value, times[value]);
}

static void keep_large_value(struct work *w, struct large_values *large, int64_t value)
{
	if (!w->lost_large_values)
		w->lost_large_values = w->large_count++ == MOST_KEPT_VALUES ||
				       !array_push(large->values, large->count, value);
}

static void count_pass(const struct pass *pass, void *data)
{
	struct work *w = data;
	struct summary *summary = w->summary;
	int64_t when = pass_unix_ns(pass);

	if (w->request->with_sums)
		sums_add(&summary->sums, summary->region, pass);
	summary->first_unix_ns = MIN(summary->first_unix_ns, when);
	summary->last_unix_ns = MAX(summary->last_unix_ns, when);
	summary->passes++;
	summary->disturbed += !!pass->flags;
	for_each_bit(flag, pass->flags)
		summary->flagged[flag]++;
	for (size_t n = 0, count = w->wanted_count; n < count; n++) {
		size_t i = w->wanted[n];
		struct series *series = &summary->series[i];
		int64_t value = pass->values[i];

		if (value >= 0 && value < SMALL_VALUES) {
			series->histogram[bucket_of(0, SUMMARY_BITS) + value]++;
		} else if (value != RAWPMU_NO_COUNT) {
			series->histogram[bucket_of(value, SUMMARY_BITS)]++;
			add_to_totals(series, value, 1);
			keep_large_value(w, &w->large[i], value);
		}
	}
	if (w->request->also)
		w->request->also(pass, w->request->data);
}

static unsigned int part_shift(const struct target *target)
{
	return MAX(target->bucket.shift, STEP_BITS) - STEP_BITS;
}

static void count_in_part(const struct target *target, int64_t value)
{
	uint64_t offset = (uint64_t)value - (uint64_t)target->bucket.least;

	if (!(offset >> target->bucket.shift))
		target->parts[offset >> part_shift(target)]++;
}

static void count_pass_in_parts(const struct pass *pass, void *data)
{
	const struct work *w = data;

	for_each_item(target, w->targets, w->target_count)
		count_in_part(target, pass->values[target->value]);
}

static void count_kept_values_in_parts(const struct work *w)
{
	for_each_item(target, w->targets, w->target_count) {
		const struct large_values *large = &w->large[target->value];

		for_each_item(value, large->values, large->count)
			count_in_part(target, *value);
	}
}

/* The index at which the counts reach *@rank, which becomes the rank within that one. */
static size_t find_rank(const uint64_t *counts, size_t index, size_t last, uint64_t *rank)
{
	for (; index < last && counts[index] < *rank; index++)
		*rank -= counts[index];
	return index;
}

static void locate_percentiles(struct work *w, size_t value)
{
	struct series *series = &w->summary->series[value];

	for (size_t p = 0; p < w->request->percentile_count; p++) {
		struct target t = { value, &series->percentiles[p],
				    .rank = rank_of(w->request->percentiles[p], series->count) };

		if (t.rank == 1 || t.rank >= series->count || series->min == series->max) {
			*t.answer = t.rank == 1 ? series->min : series->max;
			continue;
		}
		t.bucket =
			bucket_at(find_rank(series->histogram, bucket_of(series->min, SUMMARY_BITS),
					    bucket_of(series->max, SUMMARY_BITS), &t.rank),
				  SUMMARY_BITS);
		*t.answer = t.bucket.least;
		if (t.bucket.shift)
			w->targets[w->target_count++] = t;
	}
}

static int refine(struct work *w, const struct selection *selection, struct rawpmu_error *error)
{
	uint64_t *parts = calloc(w->target_count << STEP_BITS, sizeof(*parts));
	size_t left = 0;
	int result = 0;

	if (!parts)
		return out_of_memory(error);
	for (size_t i = 0; i < w->target_count; i++)
		w->targets[i].parts = parts + (i << STEP_BITS);
	if (w->lost_large_values)
		result = each_pass(selection, count_pass_in_parts, w, error);
	else
		count_kept_values_in_parts(w);
	for (size_t i = 0; i < w->target_count; i++) {
		struct target t = w->targets[i];

		t.bucket.shift = part_shift(&t);
		t.bucket.least += (int64_t)(find_rank(t.parts, 0, BIT(STEP_BITS) - 1, &t.rank)
					    << t.bucket.shift);
		*t.answer = t.bucket.least;
		if (t.bucket.shift)
			w->targets[left++] = t;
	}
	w->target_count = left;
	free(parts);
	return result;
}

static bool prepare(struct work *w)
{
	struct summary *summary = w->summary;

	summary->series = calloc(w->value_count, sizeof(*summary->series));
	w->wanted = calloc(w->value_count, sizeof(*w->wanted));
	w->targets = calloc(w->value_count * MAX_PERCENTILES, sizeof(*w->targets));
	w->large = calloc(w->value_count, sizeof(*w->large));
	if (!summary->series || !w->wanted || !w->targets || !w->large)
		return false;
	for (size_t i = 0; i < w->value_count; i++) {
		summary->series[i] = (struct series){ .min = INT64_MAX, .max = RAWPMU_NO_COUNT };
		if (w->request->wanted && !w->request->wanted[i])
			continue;
		w->wanted[w->wanted_count++] = i;
		summary->series[i].histogram = new_histogram();
		if (!summary->series[i].histogram)
			return false;
	}
	return true;
}

int summarise(const struct selection *selection, const struct summary_request *request,
	      struct summary *summary, struct rawpmu_error *error)
{
	const struct captured_region *region = selection->region;
	struct work w = { request, summary, .value_count = (size_t)region->rows * region->columns };
	int result;

	*summary = (struct summary){ .region = region,
				     .first_unix_ns = INT64_MAX,
				     .last_unix_ns = INT64_MIN };
	result = prepare(&w) ? each_pass(selection, count_pass, &w, error) : out_of_memory(error);
	if (!result && summary->sums.short_of_memory)
		result = out_of_memory(error);
	for (size_t i = 0; !result && i < w.value_count; i++) {
		if (summary->series[i].histogram)
			total_small_values(&summary->series[i]);
		if (!summary->series[i].count)
			summary->series[i].min = RAWPMU_NO_COUNT;
		locate_percentiles(&w, i);
		if (i)
			free_histogram(&summary->series[i]);
	}
	while (!result && w.target_count)
		result = refine(&w, selection, error);
	for (size_t i = 0; w.large && i < w.value_count; i++)
		free(w.large[i].values);
	free(w.large);
	free(w.wanted);
	free(w.targets);
	return result;
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0;
	     summary->series && i < (size_t)summary->region->rows * summary->region->columns; i++)
		free_histogram(&summary->series[i]);
	sums_free(&summary->sums);
	free(summary->series);
	*summary = (struct summary){ 0 };
}

double flag_share(const struct summary *summary, unsigned int bit)
{
	return summary->passes && flag_is_known(summary->region, bit) ?
		       (double)summary->flagged[bit] / (double)summary->passes :
		       NAN;
}

double disturbed_share(const struct summary *summary)
{
	return summary->region->flags_known && summary->passes ?
		       (double)summary->disturbed / (double)summary->passes :
		       NAN;
}
