// SPDX-License-Identifier: MIT
/*
 * A first reading of the passes finds the histogram bucket that holds each percentile. A bucket
 * that is wider than one value is then divided by 4096 or more at each further reading. Values
 * under 4096 have a bucket each, those under 65536 are counted singly too, and larger ones are kept
 * in memory if they are few enough. So the file is read only once, unless a percentile lies among
 * millions of large values.
 */
#include "analysis/stats/summary.h"
#include "common/support/histogram.h"
#include "common/support/array.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

/* With few percentiles to find there is room for a larger step, which can save a reading. */
enum { STEP_BITS = 12, LARGE_STEP_BITS = 16, MOST_TARGETS_OF_LARGE_STEP = 64 };
/* About what a thread touches of one histogram, and what all the threads may touch together. */
enum { HISTOGRAM_BYTES = 128 << 10, MOST_HISTOGRAM_BYTES = 96 << 20 };
enum { SMALL_VALUES = 2 << SUMMARY_BITS }; /* Each value from 0 up to this has its own bucket. */

enum { MEDIUM_VALUES = 1 << 16 }; /* Each up to this has a count that follows the buckets. */

const bool time_alone[MAX_ROWS * MAX_COLUMNS] = { true };

/* A percentile that is not yet exact. */
struct target {
	size_t value; /* An index into a pass's values. */
	int64_t *answer;
	struct bucket bucket;
	uint64_t rank; /* Its rank within the bucket, from 1. */
};

/* The values of one series that are neither small nor medium. */
struct large_values {
	int64_t *values;
	size_t count;
};

/* What one thread has counted. */
struct tally {
	const struct work *work;
	struct summary summary;
	struct large_values *large;
	size_t large_count;
	bool lost_large_values;
	uint64_t *parts; /* For each target, the count in each of its bucket's parts. */
	char apart[128]; /* No two threads write to one cache line. */
};

struct work {
	const struct summary_request *request;
	size_t value_count, *wanted, wanted_count;
	struct target *targets;
	size_t target_count, most_kept;
	struct tally *tallies; /* The others are merged into the first. */
	unsigned int threads, step_bits;
};

static size_t histogram_bytes(void)
{
	return (bucket_count(SUMMARY_BITS) + MEDIUM_VALUES) * sizeof(uint64_t);
}

static uint64_t *medium_counts(const struct series *series)
{
	return series->histogram + bucket_count(SUMMARY_BITS);
}

static bool is_medium(int64_t value)
{
	return value >= SMALL_VALUES && value < MEDIUM_VALUES;
}

/* Most of a histogram is never touched, and a fresh mapping costs nothing for that part. */
static uint64_t *new_histogram(void)
{
	void *memory = mmap(NULL, histogram_bytes(), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, histogram_bytes(), MADV_NOHUGEPAGE);
	return memory;
}

static void free_histogram(struct series *series)
{
	if (series->histogram)
		munmap(series->histogram, histogram_bytes());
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

/* For a value that is not small. */
static void count_wide_value(struct tally *tally, size_t index, int64_t value, uint64_t times)
{
	struct series *series = &tally->summary.series[index];
	struct large_values *large = &tally->large[index];

	series->histogram[bucket_of(value, SUMMARY_BITS)] += times;
	add_to_totals(series, value, times);
	if (is_medium(value))
		medium_counts(series)[value] += times;
	else if (!tally->lost_large_values && (value < -SMALL_VALUES || value > 0))
		tally->lost_large_values = times > 1 ||
					   tally->large_count++ == tally->work->most_kept ||
					   !array_push(large->values, large->count, value);
}

static void count_pass(const struct pass *pass, void *data)
{
	struct tally *tally = data;
	const struct work *w = tally->work;
	struct summary *summary = &tally->summary;

	if (w->request->with_sums)
		sums_add(&summary->sums, summary->region, pass);
	summary->passes++;
	summary->disturbed += !!pass->flags;
	for_each_bit(flag, pass->flags)
		summary->flagged[flag]++;
	for (size_t n = 0, count = w->wanted_count; n < count; n++) {
		size_t i = w->wanted[n];
		struct series *series = &summary->series[i];
		int64_t value = pass->values[i];

		if (value >= 0 && value < SMALL_VALUES)
			series->histogram[bucket_of(0, SUMMARY_BITS) + value]++;
		else if (value != RAWPMU_NO_COUNT)
			count_wide_value(tally, i, value, 1);
	}
	if (w->request->also)
		w->request->also(pass, w->request->data);
}

static void count_value(size_t index, int64_t value, uint64_t times, struct tally *tally)
{
	struct series *series = &tally->summary.series[index];

	if (!series->histogram || value == RAWPMU_NO_COUNT)
		return;
	if (value >= 0 && value < SMALL_VALUES)
		series->histogram[bucket_of(value, SUMMARY_BITS)] += times;
	else
		count_wide_value(tally, index, value, times);
}

static void count_flags(struct summary *summary, const struct pass *pass)
{
	summary->passes += pass->weight;
	summary->disturbed += pass->flags ? pass->weight : 0;
	for_each_bit(flag, pass->flags)
		summary->flagged[flag] += pass->weight;
}

/* A metric needs counts of the same passes, and each of these reads other counters. */
static bool needs_sample_for_sums(const struct pass *pass)
{
	return pass->stream->layout.chosen_from;
}

/* As count_pass(), for a thinned region. */
static void count_kept_pass(const struct pass *pass, void *data)
{
	struct tally *tally = data;
	const struct work *w = tally->work;
	struct summary *summary = &tally->summary;

	summary->heaviest = MAX(summary->heaviest, pass->weight);
	summary->slow += pass->values[0] > summary->region->slower_than_ns;
	if (w->request->with_sums && (!pass->is_tallied || needs_sample_for_sums(pass)))
		sums_add(&summary->sums, summary->region, pass);
	if (!pass->is_tallied)
		count_flags(summary, pass);
	for (size_t n = 0; !pass->is_tallied && n < w->wanted_count; n++)
		count_value(w->wanted[n], pass->values[w->wanted[n]], pass->weight, tally);
	if (w->request->also)
		w->request->also(pass, w->request->data);
}

/* The value is rounded, so the sum is left to count_tallied_totals(). */
static void count_tallied_value(const struct tallied_value *t, void *data)
{
	struct tally *tally = data;
	struct series *series = &tally->summary.series[t->index];

	count_value(t->index, t->value, t->times, tally);
	if (series->histogram)
		series->sum -= (double)t->value * (double)t->times;
}

static void count_tallied_totals(const struct pass *totals, void *data)
{
	struct tally *tally = data;
	const struct work *w = tally->work;

	count_flags(&tally->summary, totals);
	for_each_item(index, w->wanted, w->wanted_count)
		if (totals->values[*index] != RAWPMU_NO_COUNT)
			tally->summary.series[*index].sum += (double)totals->values[*index];
	if (w->request->with_sums && !needs_sample_for_sums(totals))
		sums_add_totals(&tally->summary.sums, tally->summary.region, totals);
}

static void merge_buckets(uint64_t *into, const uint64_t *from, int64_t least, int64_t most)
{
	for (size_t i = bucket_of(least, SUMMARY_BITS); i <= bucket_of(most, SUMMARY_BITS); i++)
		if (from[i])
			into[i] += from[i];
}

static void merge(const struct work *w, struct summary *into, const struct summary *from)
{
	into->passes += from->passes;
	into->disturbed += from->disturbed;
	into->slow += from->slow;
	into->heaviest = MAX(into->heaviest, from->heaviest);
	for (unsigned int flag = 0; flag < FLAG_COUNT; flag++)
		into->flagged[flag] += from->flagged[flag];
	for (size_t n = 0; n < w->wanted_count; n++) {
		const struct series *more = &from->series[w->wanted[n]];
		struct series *series = &into->series[w->wanted[n]];

		merge_buckets(series->histogram, more->histogram, MIN(more->min, 0),
			      MAX(more->max, SMALL_VALUES));
		for (int64_t value = SMALL_VALUES; value <= MIN(more->max, MEDIUM_VALUES - 1);
		     value++)
			if (medium_counts(more)[value])
				medium_counts(series)[value] += medium_counts(more)[value];
		series->count += more->count;
		series->sum += more->sum;
		series->min = MIN(series->min, more->min);
		series->max = MAX(series->max, more->max);
	}
}

static unsigned int part_shift(const struct work *w, const struct target *target)
{
	return MAX(target->bucket.shift, w->step_bits) - w->step_bits;
}

static void count_in_part(const struct tally *tally, size_t index, int64_t value, uint64_t times)
{
	const struct target *target = &tally->work->targets[index];
	uint64_t offset = (uint64_t)value - (uint64_t)target->bucket.least;

	if (!(offset >> target->bucket.shift))
		tally->parts[(index << tally->work->step_bits) +
			     (offset >> part_shift(tally->work, target))] += times;
}

static void count_pass_in_parts(const struct pass *pass, void *data)
{
	const struct tally *tally = data;

	for (size_t i = 0; !pass->is_tallied && i < tally->work->target_count; i++)
		count_in_part(tally, i, pass->values[tally->work->targets[i].value], pass->weight);
}

static void count_tallied_in_parts(const struct tallied_value *t, void *data)
{
	const struct tally *tally = data;

	for (size_t i = 0; i < tally->work->target_count; i++)
		if (tally->work->targets[i].value == t->index)
			count_in_part(tally, i, t->value, t->times);
}

static void count_kept_values_in_parts(const struct work *w, const struct tally *keeper)
{
	for (size_t i = 0; i < w->target_count; i++) {
		const struct large_values *large = &keeper->large[w->targets[i].value];

		for_each_item(value, large->values, large->count)
			count_in_part(w->tallies, i, *value, 1);
	}
}

/* A selection that has a source is part of something larger, and cannot be copied. */
static int read_with_tallies(const struct work *w, const struct selection *selection,
			     pass_visitor *visit, struct tally_visitor tallies,
			     struct rawpmu_error *error)
{
	struct selection copy = *selection;

	copy.tallies = &tallies;
	return each_pass_at_once(selection->source ? selection : &copy, w->threads, visit,
				 w->tallies, sizeof(*w->tallies), error);
}

/* Fills in @parts, which is the first tally's, and has room for every thread if @must_read. */
static int count_in_parts(const struct work *w, const struct selection *selection, bool must_read,
			  uint64_t *parts, struct rawpmu_error *error)
{
	size_t count = w->target_count << w->step_bits;
	int result;

	w->tallies->parts = parts;
	if (!must_read) {
		for_each_item(tally, w->tallies, w->threads)
			count_kept_values_in_parts(w, tally);
		return 0;
	}
	for (unsigned int i = 1; i < w->threads; i++)
		w->tallies[i].parts = parts + i * count;
	result = read_with_tallies(w, selection, count_pass_in_parts,
				   (struct tally_visitor){ .value = count_tallied_in_parts },
				   error);
	for (size_t i = count; i < count * w->threads; i++)
		parts[i % count] += parts[i];
	return result;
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
	struct series *series = &w->tallies->summary.series[value];
	size_t count = w->request->percentile_count - (value ? w->request->only_of_time : 0);

	for (size_t p = 0; p < count; p++) {
		struct target t = { value, &series->percentiles[p],
				    .rank = rank_of(w->request->percentiles[p], series->count) };

		if (t.rank == 1 || t.rank >= series->count || series->min == series->max ||
		    !series->histogram) {
			*t.answer = t.rank == 1 ? series->min : series->max;
			continue;
		}
		t.bucket =
			bucket_at(find_rank(series->histogram, bucket_of(series->min, SUMMARY_BITS),
					    bucket_of(series->max, SUMMARY_BITS), &t.rank),
				  SUMMARY_BITS);
		*t.answer = t.bucket.least;
		if (is_medium(t.bucket.least))
			*t.answer = (int64_t)find_rank(medium_counts(series), t.bucket.least,
						       MEDIUM_VALUES - 1, &t.rank);
		else if (t.bucket.shift)
			w->targets[w->target_count++] = t;
	}
}

static int refine(struct work *w, const struct selection *selection, struct rawpmu_error *error)
{
	bool must_read = false;
	uint64_t *parts;
	size_t left = 0;
	int result;

	for_each_item(tally, w->tallies, w->threads)
		must_read |= tally->lost_large_values;
	w->step_bits = must_read && w->target_count * w->threads <= MOST_TARGETS_OF_LARGE_STEP ?
			       LARGE_STEP_BITS :
			       STEP_BITS;
	parts = calloc((must_read ? w->threads : 1) * w->target_count << w->step_bits,
		       sizeof(*parts));
	if (!parts)
		return out_of_memory(error);
	result = count_in_parts(w, selection, must_read, parts, error);
	for (size_t i = 0; i < w->target_count; i++) {
		struct target t = w->targets[i];

		t.bucket.shift = part_shift(w, &t);
		t.bucket.least += (int64_t)(find_rank(parts + (i << w->step_bits), 0,
						      BIT(w->step_bits) - 1, &t.rank)
					    << t.bucket.shift);
		*t.answer = t.bucket.least;
		if (t.bucket.shift)
			w->targets[left++] = t;
	}
	w->target_count = left;
	free(parts);
	return result;
}

static bool prepare_tally(const struct work *w, const struct captured_region *region,
			  struct tally *tally)
{
	struct series *series = calloc(w->value_count, sizeof(*series));

	tally->work = w;
	tally->summary = (struct summary){ .region = region, .series = series };
	tally->large = calloc(w->value_count, sizeof(*tally->large));
	if (!series || !tally->large)
		return false;
	for (size_t i = 0; i < w->value_count; i++)
		series[i] = (struct series){ .min = INT64_MAX, .max = RAWPMU_NO_COUNT };
	for (size_t n = 0; n < w->wanted_count; n++) {
		series[w->wanted[n]].histogram = new_histogram();
		if (!series[w->wanted[n]].histogram)
			return false;
	}
	return true;
}

static bool prepare(struct work *w, const struct selection *selection)
{
	size_t affordable;

	w->wanted = calloc(w->value_count, sizeof(*w->wanted));
	w->targets = calloc(w->value_count * MAX_PERCENTILES, sizeof(*w->targets));
	if (!w->wanted || !w->targets)
		return false;
	for (size_t i = 0; i < w->value_count; i++)
		if (!w->request->wanted || w->request->wanted[i])
			w->wanted[w->wanted_count++] = i;
	affordable = w->request->also || w->request->with_sums ?
			     1 :
			     MOST_HISTOGRAM_BYTES / HISTOGRAM_BYTES / (w->wanted_count + 1) + 1;
	w->threads = MIN(useful_threads(selection), affordable);
	/* A flow is slower to read again, and its join has needed as much memory already. */
	w->most_kept = MOST_KEPT_VALUES / w->threads;
	if (selection->region->flow)
		w->most_kept = MAX(w->most_kept, 3 * selection->region->passes);
	w->tallies = calloc(w->threads, sizeof(*w->tallies));
	for (unsigned int i = 0; w->tallies && i < w->threads; i++)
		if (!prepare_tally(w, selection->region, &w->tallies[i]))
			return false;
	return w->tallies;
}

static int find_percentiles(struct work *w, const struct selection *selection,
			    struct rawpmu_error *error)
{
	struct summary *summary = &w->tallies->summary;
	int result = read_with_tallies(
		w, selection, selection->region->is_thinned ? count_kept_pass : count_pass,
		(struct tally_visitor){ count_tallied_value, count_tallied_totals }, error);

	if (result)
		return result;
	if (summary->sums.short_of_memory)
		return out_of_memory(error);
	for (unsigned int i = 1; i < w->threads; i++) {
		merge(w, summary, &w->tallies[i].summary);
		summary_free(&w->tallies[i].summary);
	}
	for (size_t i = 0; i < w->value_count; i++) {
		if (summary->series[i].histogram)
			total_small_values(&summary->series[i]);
		if (!summary->series[i].count)
			summary->series[i].min = RAWPMU_NO_COUNT;
		locate_percentiles(w, i);
		if (i)
			free_histogram(&summary->series[i]);
	}
	while (!result && w->target_count)
		result = refine(w, selection, error);
	return result;
}

int summarise(const struct selection *selection, const struct summary_request *request,
	      struct summary *summary, struct rawpmu_error *error)
{
	const struct captured_region *region = selection->region;
	struct work w = { request, .value_count = (size_t)region->rows * region->columns };
	int result = prepare(&w, selection) ? find_percentiles(&w, selection, error) :
					      out_of_memory(error);

	*summary = w.tallies ? w.tallies->summary : (struct summary){ .region = region };
	for (unsigned int thread = 0; w.tallies && thread < w.threads; thread++) {
		struct tally *tally = &w.tallies[thread];

		for (size_t i = 0; tally->large && i < w.value_count; i++)
			free(tally->large[i].values);
		free(tally->large);
		if (thread)
			summary_free(&tally->summary);
	}
	free(w.tallies);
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
