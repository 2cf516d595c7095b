// SPDX-License-Identifier: MIT
/*
 * A two-level bootstrap. Runs are drawn with replacement, and so are the consecutive blocks of each
 * run, which keeps a burst together. A block is kept as a histogram that is good to 1%: that limits
 * only the interval, since the estimate itself is exact.
 */
#include "analysis/diff/bootstrap.h"
#include "analysis/diff/step.h"
#include "common/support/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 32, BLOCK_BITS = 7, DRAWS_OF_BLOCKS = 128, DRAWS_OF_RUNS = 2000 };

/* The histograms of one of a pass's values, for each block of one run. */
struct blocks {
	uint64_t (*counts)[BLOCKS]; /* For each bucket. accumulate() makes them cumulative. */
	size_t first, last; /* The range of buckets in use. */
	double sums[BLOCKS];
	uint64_t usable; /* The passes that are valid, and did not lose this value to a flag. */
};

struct run_work {
	const struct captured_region *region;
	size_t value_count;
	bool *wanted;
	struct blocks *blocks; /* Indexed like a pass's values. */
	uint64_t seen, kept, passes;
	struct step_finder steps;
};

/* What one run gave for one statistic. */
struct run_result {
	double exact;
	float deviations[DRAWS_OF_BLOCKS];
};

/* The seeds are fixed, so that a comparison always gives the same answer. */
static unsigned int draw(unsigned short state[3], unsigned int below)
{
	return (uint64_t)nrand48(state) * below >> 31;
}

/* Whether the stream's passes are meant to have the value with that index. */
static bool measures(const struct stream *stream, const struct captured_region *region,
		     size_t value)
{
	return region_counts(region, stream, value / region->columns, value % region->columns);
}

/* A pass that reads only some of the counters has lost nothing, and nor has one with no arrival. */
static bool has_lost_nothing(const struct captured_region *region, const struct pass *pass)
{
	if (!region->flow)
		return counts_hold(pass->stream->perf, pass->flags);
	for (unsigned int hop = 0; pass->hops[hop]; hop++)
		if (!counts_hold(pass->hops[hop]->stream->perf, pass->hops[hop]->flags))
			return false;
	return true;
}

static void add_pass(const struct pass *pass, void *data)
{
	struct run_work *w = data;
	size_t block = MIN(w->seen * BLOCKS / w->passes, BLOCKS - 1);

	w->seen += pass->weight;
	w->kept++;
	step_finder_add(&w->steps, pass);
	for (size_t i = 0; i < w->value_count; i++) {
		if (!w->wanted[i])
			continue;
		if (pass->values[i] == RAWPMU_NO_COUNT) {
			w->blocks[i].usable +=
				has_lost_nothing(w->region, pass) &&
						measures(pass->stream, w->region, i) ?
					pass->weight :
					0;
			continue;
		}
		w->blocks[i].usable += pass->flags & RAWPMU_INVALID ? 0 : pass->weight;
		w->blocks[i].counts[bucket_of(pass->values[i], BLOCK_BITS)][block] += pass->weight;
		w->blocks[i].sums[block] += (double)pass->values[i] * pass->weight;
	}
}

static void accumulate(struct blocks *b, const struct series *series)
{
	b->first = bucket_of(series->min, BLOCK_BITS);
	b->last = bucket_of(series->max, BLOCK_BITS);
	for (size_t bucket = b->first + 1; bucket <= b->last; bucket++)
		for (int block = 0; block < BLOCKS; block++)
			b->counts[bucket][block] += b->counts[bucket - 1][block];
}

/* How many values are in or below @bucket, when each block is drawn @weights[block] times. */
static uint64_t count_up_to(const struct blocks *b, size_t bucket, const unsigned int *weights)
{
	uint64_t total = 0;

	for (int block = 0; bucket >= b->first && block < BLOCKS; block++)
		total += b->counts[bucket][block] * weights[block];
	return total;
}

static size_t bucket_of_rank(const struct blocks *b, uint64_t rank, const unsigned int *weights)
{
	size_t low = b->first, high = b->last;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (count_up_to(b, middle, weights) < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const unsigned int each_block_once[BLOCKS] = { [0 ... BLOCKS - 1] = 1 };

static double statistic_of(const struct blocks *b, percentile_t percentile,
			   const unsigned int *weights)
{
	uint64_t count = count_up_to(b, b->last, weights), rank, below;
	struct bucket bucket;
	double sum = 0;
	size_t low;

	for (int block = 0; block < BLOCKS; block++)
		sum += b->sums[block] * weights[block];
	if (percentile == MEAN || !count)
		return count ? sum / (double)count : NAN;
	rank = rank_of(percentile, count);
	low = bucket_of_rank(b, rank, weights);
	bucket = bucket_at(low, BLOCK_BITS);
	below = count_up_to(b, low - 1, weights);
	return (double)bucket.least + (double)(BIT(bucket.shift) - 1) * (double)(rank - below) /
					      (double)(count_up_to(b, low, weights) - below);
}

static void resample_blocks(const struct blocks *b, percentile_t percentile,
			    struct run_result *result)
{
	unsigned short state[3] = { 1, 2, 3 };
	unsigned int weights[BLOCKS];
	double whole = statistic_of(b, percentile, each_block_once);

	for (int d = 0; d < DRAWS_OF_BLOCKS; d++) {
		double value;

		memset(weights, 0, sizeof(weights));
		for (int block = 0; block < BLOCKS; block++)
			weights[draw(state, BLOCKS)]++;
		value = statistic_of(b, percentile, weights);
		result->deviations[d] = isnan(value) ? 0 : (float)(value - whole);
	}
}

static double variance_of_mean(const struct run_result *runs, unsigned int count, double mean)
{
	unsigned short state[3] = { 4, 5, 6 };
	double squares = 0;

	for (int d = 0; d < DRAWS_OF_RUNS; d++) {
		double sum = 0;

		for (unsigned int i = 0; i < count; i++) {
			const struct run_result *run = &runs[draw(state, count)];

			sum += run->exact - mean + run->deviations[draw(state, DRAWS_OF_BLOCKS)];
		}
		squares += sum * sum / count / count;
	}
	/* Resampling few runs understates their spread by this factor. */
	return squares / DRAWS_OF_RUNS * count / MAX(count - 1, 1);
}

static bool has_few_passes(percentile_t percentile, uint64_t count)
{
	uint64_t rank = percentile == MEAN ? 0 : rank_of(percentile, count);
	bool is_extreme = percentile == MEAN || percentile % PERCENTILE(100) == 0;

	return count < LEAST_PASSES ||
	       (!is_extreme && MIN(rank, count - rank) < LEAST_PASSES_BEYOND);
}

/* A value that more passes reach than chance would put beyond the percentile, or -INFINITY. */
static double surely_reached(const struct blocks *b, percentile_t percentile, uint64_t count)
{
	double expected, beyond;

	if (percentile == MEAN)
		return -INFINITY;
	expected = (double)count * (1 - (double)percentile / PERCENTILE(100));
	beyond = ceil(expected + 4 * sqrt(expected) + 2);
	if (beyond > (double)count)
		return -INFINITY;
	return (double)bucket_at(bucket_of_rank(b, count + 1 - (uint64_t)beyond, each_block_once),
				 BLOCK_BITS)
		.least;
}

struct job {
	const struct statistic *statistics;
	size_t count;
	struct estimate *estimates;
	struct run_result *results; /* Each statistic has room for every run. */
	unsigned int runs;
	struct summary_request request;
};

/* The index of @percentile in the request, or the count if it is not there. */
static size_t index_of(const struct summary_request *request, percentile_t percentile)
{
	size_t place = 0;

	while (place < request->percentile_count && request->percentiles[place] != percentile)
		place++;
	return place;
}

static uint64_t passes_meant_for(const struct selection *selection, size_t value)
{
	const struct captured_region *region = selection->region;
	uint64_t passes = 0;

	for (const struct member *member = region->members;
	     member < region->members + region->member_count; member++)
		if ((int)member->stream->run == selection->run &&
		    measures(member->stream, region, value))
			passes += member->passes;
	return passes;
}

/* Readings that fall on both sides of a step average to the truth, so their mean is finer. */
static double step_of(const struct statistic *statistic, const struct series *series, double step)
{
	if (statistic->column)
		return 0;
	return statistic->percentile == MEAN && (double)(series->max - series->min) > step / 2 ?
		       1 :
		       step;
}

/* A thinned region's percentile is rounded to its bucket, and a query leaves only the sample. */
static void doubt_thinned(const struct statistic *statistic, double value, const struct run_work *w,
			  struct estimate *estimate)
{
	const struct captured_region *region = w->region;

	if (!region->is_thinned ||
	    (!statistic->row && !statistic->column && statistic->percentile != MEAN &&
	     value > (double)region->slower_than_ns))
		return;
	if (region->keeps || 2 * region->cut_passes > region->passes)
		estimate->few_passes |= has_few_passes(statistic->percentile, w->kept);
	if (statistic->percentile != MEAN && fabs(value) >= 2 * BIT(THINNED_BITS))
		estimate->step = fmax(estimate->step, fabs(value) / BIT(THINNED_BITS));
}

static void take_results(struct job *job, const struct selection *selection,
			 const struct summary *summary, struct run_work *w)
{
	double step = step_found(&w->steps);

	for (size_t i = 0; i < w->value_count; i++)
		if (w->wanted[i] && summary->series[i].count)
			accumulate(&w->blocks[i], &summary->series[i]);
	for (size_t s = 0; s < job->count; s++) {
		const struct statistic *statistic = &job->statistics[s];
		const struct series *series = series_at(summary, statistic->row, statistic->column);
		struct estimate *estimate = &job->estimates[s];
		struct run_result *result = &job->results[s * job->runs + estimate->runs];
		const struct blocks *blocks = &w->blocks[series - summary->series];
		uint64_t passes = passes_meant_for(selection, series - summary->series);

		estimate->passes += passes;
		estimate->unusable += passes - blocks->usable;
		if (!series->count)
			continue;
		estimate->runs++;
		estimate->step = fmax(estimate->step, step_of(statistic, series, step));
		estimate->least = fmin(estimate->least, (double)series->min);
		estimate->most = fmax(estimate->most, (double)series->max);
		estimate->at_least =
			fmin(estimate->at_least,
			     surely_reached(blocks, statistic->percentile, series->count));
		estimate->few_passes |= has_few_passes(statistic->percentile, series->count);
		result->exact = statistic->percentile == MEAN ?
					series->sum / (double)series->count :
					(double)series->percentiles[index_of(
						&job->request, statistic->percentile)];
		doubt_thinned(statistic, result->exact, w, estimate);
		resample_blocks(blocks, statistic->percentile, result);
	}
}

static int study_run(struct job *job, const struct selection *selection, struct run_work *w,
		     struct rawpmu_error *error)
{
	struct summary summary = { 0 };
	int result = 0;

	w->seen = w->kept = 0;
	w->passes = passes_meant_for(selection, 0);
	w->steps = (struct step_finder){ 0 };
	for (size_t i = 0; i < w->value_count && w->passes && !result; i++) {
		w->blocks[i] =
			(struct blocks){ .counts = w->wanted[i] ?
							   calloc(bucket_count(BLOCK_BITS),
								  sizeof(*w->blocks->counts)) :
							   NULL };
		if (w->wanted[i] && !w->blocks[i].counts)
			result = out_of_memory(error);
	}
	if (w->passes && !result)
		result = summarise(selection, &job->request, &summary, error);
	if (w->passes && !result)
		take_results(job, selection, &summary, w);
	for (size_t i = 0; i < w->value_count; i++) {
		free(w->blocks[i].counts);
		w->blocks[i].counts = NULL;
	}
	summary_free(&summary);
	return result;
}

static int plan_job(struct job *job, const struct captured_region *region, bool *wanted,
		    struct rawpmu_error *error)
{
	struct summary_request *request = &job->request;

	for (size_t s = 0; s < job->count; s++) {
		const struct statistic *statistic = &job->statistics[s];
		size_t place = index_of(request, statistic->percentile);

		job->estimates[s] = (struct estimate){
			.value = NAN, .variance = NAN, .least = NAN, .most = NAN, .at_least = NAN
		};
		wanted[statistic->row * region->columns + statistic->column] = true;
		if (statistic->percentile == MEAN || place < request->percentile_count)
			continue;
		if (place == MAX_PERCENTILES)
			return fail(error, E2BIG, "more than the limit of %d different percentiles",
				    MAX_PERCENTILES);
		request->percentiles[request->percentile_count++] = statistic->percentile;
	}
	return 0;
}

int estimate_statistics(const struct selection *selection, const struct statistic *statistics,
			size_t count, struct estimate *estimates, struct rawpmu_error *error)
{
	struct run_work w = { .region = selection->region,
			      .value_count = (size_t)selection->region->rows *
					     selection->region->columns };
	struct job job = { statistics, count, estimates, .runs = selection->capture->runs };
	struct selection one_run = *selection;
	int result;

	w.wanted = calloc(w.value_count, sizeof(*w.wanted));
	w.blocks = calloc(w.value_count, sizeof(*w.blocks));
	job.results = calloc(count * job.runs + 1, sizeof(*job.results));
	job.request = (struct summary_request){ .wanted = w.wanted, .also = add_pass, .data = &w };
	result = w.wanted && w.blocks && job.results ?
			 plan_job(&job, selection->region, w.wanted, error) :
			 out_of_memory(error);
	for (one_run.run = 0; one_run.run < (int)job.runs && !result; one_run.run++)
		result = study_run(&job, &one_run, &w, error);
	for (size_t s = 0; s < count && !result; s++) {
		const struct run_result *runs = &job.results[s * job.runs];
		double sum = 0;

		for (unsigned int i = 0; i < estimates[s].runs; i++)
			sum += runs[i].exact;
		if (!estimates[s].runs)
			continue;
		estimates[s].value = sum / estimates[s].runs;
		estimates[s].variance =
			variance_of_mean(runs, estimates[s].runs, estimates[s].value);
	}
	free(job.results);
	free(w.blocks);
	free(w.wanted);
	return result;
}
