/* SPDX-License-Identifier: MIT */
/* A bounded sample of a region's passes, in which the slow ones are well represented. */
#ifndef ANALYSIS_STATS_SAMPLE_H
#define ANALYSIS_STATS_SAMPLE_H

#include "analysis/stats/summary.h"

/* A pass is near the tail if it is at least half way there from the median. */
enum band { BAND_ORDINARY, BAND_NEAR, BAND_TAIL, BANDS };

struct sampled_pass {
	const struct stream *stream;
	uint64_t position, tag, start_tsc;
	float *values; /* Indexed like a pass's values. NaN is unknown. */
	const int64_t *attached;
	float idle_ns; /* NaN is unknown. */
	uint8_t flags, band;
	bool at_random; /* It belongs to an even sample of all the passes. */
};

/* The positions in a thread are counted in the buckets of histogram.h, with this many bits. */
enum { POSITION_BITS = 3, POSITION_BUCKETS = 2 * (64 - POSITION_BITS) << POSITION_BITS };

/* Of all the passes at some positions, how many there are and how many are above p90. */
struct at_positions {
	uint64_t passes, high;
};

struct pass_sample {
	const struct captured_region *region;
	struct sampled_pass *passes; /* Thread by thread, in the order in which they ran. */
	size_t count;
	uint64_t skipped; /* As in the selection. */
	int64_t median_ns, near_ns; /* The second is where BAND_NEAR starts. */
	double weights[BANDS]; /* How many passes each one of a band stands for. */
	struct at_positions positions[POSITION_BUCKETS];
	float *values;
	int64_t *attached;
};

/* Names a pass. */
struct pass_place {
	size_t thread;
	uint64_t position;
};

/* For qsort(). */
int compare_places(const void *first, const void *second);

struct sample_limits {
	int64_t median_ns, p90_ns, tail_ns;
	/* If there are any, only these passes are in the tail. They are sorted. */
	const struct pass_place *chosen;
	size_t chosen_count;
};

/*
 * @all is the selection's summary. The same passes are chosen every time, on any number of threads.
 * The sample must be freed even on failure.
 */
int take_sample(const struct selection *selection, const struct summary *all,
		const struct sample_limits *limits, struct pass_sample *sample,
		struct rawpmu_error *error);
void sample_free(struct pass_sample *sample);
/* Whether the sample has every pass of that band, with every value exact. */
bool holds_whole_band(const struct pass_sample *sample, enum band band);
/* Summarises the sampled passes of one band, as summarise() does. */
int summarise_band(const struct pass_sample *sample, enum band band,
		   const struct summary_request *request, struct summary *summary,
		   struct rawpmu_error *error);

/* How far through its thread's passes a pass is, from 0 to 1. */
static inline double run_progress(const struct sampled_pass *pass)
{
	return ((double)pass->position + 0.5) / (double)MAX(pass->stream->thread_passes, 1);
}

static inline double sampled_value(const struct pass_sample *sample,
				   const struct sampled_pass *pass, unsigned int row,
				   unsigned int column)
{
	return pass->values[row * sample->region->columns + column];
}

#endif
