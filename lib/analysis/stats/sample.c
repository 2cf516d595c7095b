// SPDX-License-Identifier: MIT
/* Each band is sampled at its own rate, by a hash of the pass's thread and position. */
#include "analysis/stats/sample.h"
#include "common/support/hash.h"
#include "common/support/histogram.h"
#include "common/support/array.h"

#include <float.h>
#include <math.h>

/* The limits for each band. */
enum { MOST_PASSES = 1 << 16, MOST_BYTES = 24 << 20 };

struct sampling {
	struct pass_sample *sample;
	struct sample_limits limits;
	double rates[BANDS];
	size_t capacity, taken;
};

/* One thread's part of the work. */
struct sampler {
	struct sampling *sampling;
	struct at_positions positions[POSITION_BUCKETS];
};

/* From 0 to 1. A pass that stands for many is as likely to be drawn as any of those. */
static double lot_of(const struct pass *pass)
{
	uint64_t place = pass->position + ((uint64_t)pass->stream->thread << 44);

	return (double)(int64_t)(hash_of(place * HASH_STEP) >> 11) * 0x1p-53 / pass->weight;
}

int compare_places(const void *first, const void *second)
{
	const struct pass_place *a = first, *b = second;

	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

static enum band band_of(const struct sampling *s, const struct pass *pass, int64_t ns)
{
	const struct sample_limits *limits = &s->limits;

	if (ns >= limits->tail_ns &&
	    (!limits->chosen ||
	     bsearch(&(struct pass_place){ pass->stream->thread, pass->position }, limits->chosen,
		     limits->chosen_count, sizeof(*limits->chosen), compare_places)))
		return BAND_TAIL;
	return ns >= s->sample->near_ns ? BAND_NEAR : BAND_ORDINARY;
}

static bool is_chosen(const struct sampling *s, const struct pass *pass, int64_t ns)
{
	return ns != RAWPMU_NO_COUNT && lot_of(pass) < s->rates[band_of(s, pass, ns)];
}

/* A selection with a source of its own has not been screened. */
static void keep(const struct pass *pass, void *data)
{
	struct sampling *s = ((struct sampler *)data)->sampling;
	size_t cells = (size_t)s->sample->region->rows * s->sample->region->columns, index;
	size_t attached = s->sample->region->attached_count;
	float *values;

	if (!is_chosen(s, pass, pass->values[0]))
		return;
	index = __atomic_fetch_add(&s->taken, 1, __ATOMIC_RELAXED);
	if (index >= s->capacity)
		return;
	values = s->sample->values + index * cells;
	for (size_t i = 0; i < cells; i++)
		values[i] = pass->values[i] == RAWPMU_NO_COUNT ? NAN : (float)pass->values[i];
	s->sample->passes[index] = (struct sampled_pass){
		.stream = pass->stream,
		.position = pass->position,
		.tag = pass->tag,
		.start_tsc = pass->start_tsc,
		.values = values,
		.attached = memcpy(s->sample->attached + index * attached, pass->attached,
				   attached * sizeof(*pass->attached)),
		.idle_ns = pass->idle_ticks == RAWPMU_NO_COUNT ?
				   NAN :
				   (float)pass->idle_ticks * 1e6F / (float)pass->stream->tsc_khz,
		.flags = pass->flags,
		.band = band_of(s, pass, pass->values[0]),
		.at_random = lot_of(pass) < s->rates[BAND_ORDINARY],
	};
}

static bool screen(const struct pass *pass, int64_t ns, void *data)
{
	struct sampler *sampler = data;
	struct at_positions *here =
		&sampler->positions[bucket_of((int64_t)pass->position, POSITION_BITS)];

	here->passes += pass->weight;
	here->high += ns > sampler->sampling->limits.p90_ns ? pass->weight : 0;
	return is_chosen(sampler->sampling, pass, ns);
}

/* At least as many passes as took from @least to @most nanoseconds. */
static uint64_t passes_between(const struct series *ns, int64_t least, int64_t most)
{
	uint64_t passes = 0;

	for (size_t i = bucket_of(least, SUMMARY_BITS); i <= bucket_of(most, SUMMARY_BITS); i++)
		passes += ns->histogram[i];
	return passes;
}

static void choose_rates(struct sampling *s, const struct summary *all, size_t pass_bytes)
{
	const struct series *ns = all->series;
	const int64_t starts[BANDS] = { INT64_MIN, s->sample->near_ns, s->limits.tail_ns };
	const uint64_t passes[BANDS] = {
		[BAND_ORDINARY] = ns->count,
		[BAND_NEAR] = passes_between(ns, s->sample->near_ns,
					     s->limits.chosen ? ns->max : s->limits.tail_ns),
		[BAND_TAIL] = s->limits.chosen ? s->limits.chosen_count :
						 passes_between(ns, s->limits.tail_ns, ns->max),
	};
	size_t most = MIN(MOST_PASSES, MOST_BYTES / pass_bytes);

	for (int band = 0; band < BANDS; band++) {
		/* A band that the recorder has thinned can be sampled no more densely than that. */
		uint64_t least = starts[band] > all->region->slower_than_ns ? 1 :
									      MAX(all->heaviest, 1);

		s->sample->weights[band] = MAX((double)passes[band] / (double)most, (double)least);
		s->rates[band] = 1 / s->sample->weights[band];
		/* The spare room is more than four standard deviations. */
		s->capacity += MIN(passes[band], most + most / 16);
	}
}

static int by_thread_then_position(const void *first, const void *second)
{
	const struct sampled_pass *a = first, *b = second;

	return compare_places(&(struct pass_place){ a->stream->thread, a->position },
			      &(struct pass_place){ b->stream->thread, b->position });
}

int take_sample(const struct selection *selection, const struct summary *all,
		const struct sample_limits *limits, struct pass_sample *sample,
		struct rawpmu_error *error)
{
	size_t bytes = sizeof(float) * selection->region->rows * selection->region->columns;
	struct sampling s = { sample, .limits = *limits };
	unsigned int threads = useful_threads(selection);
	struct sampler *samplers = calloc(threads, sizeof(*samplers));
	struct selection screened = *selection;
	int result;

	*sample = (struct pass_sample){ .region = selection->region,
					.skipped = selection->skipped,
					.median_ns = limits->median_ns,
					.near_ns = (limits->median_ns + limits->tail_ns) / 2 };
	screened.screen = screen;
	choose_rates(&s, all, bytes);
	sample->passes = calloc(s.capacity + 1, sizeof(*sample->passes));
	sample->values = calloc(s.capacity + 1, bytes);
	sample->attached =
		calloc(s.capacity * selection->region->attached_count + 1, sizeof(int64_t));
	if (!samplers || !sample->passes || !sample->values || !sample->attached) {
		free(samplers);
		return out_of_memory(error);
	}
	for (unsigned int i = 0; i < threads; i++)
		samplers[i].sampling = &s;
	result = each_pass_at_once(&screened, threads, keep, samplers, sizeof(*samplers), error);
	for_each_item(sampler, samplers, threads) {
		for (size_t i = 0; i < POSITION_BUCKETS; i++) {
			sample->positions[i].passes += sampler->positions[i].passes;
			sample->positions[i].high += sampler->positions[i].high;
		}
	}
	free(samplers);
	sample->count = MIN(s.taken, s.capacity);
	qsort(sample->passes, sample->count, sizeof(*sample->passes), by_thread_then_position);
	return result;
}

void sample_free(struct pass_sample *sample)
{
	free(sample->passes);
	free(sample->values);
	free(sample->attached);
	sample->attached = NULL;
	sample->passes = NULL;
	sample->values = NULL;
	sample->count = 0;
}

bool holds_whole_band(const struct pass_sample *sample, enum band band)
{
	size_t cells = (size_t)sample->region->rows * sample->region->columns;

	for_each_item(pass, sample->passes, sample->count)
		for (size_t i = 0; pass->band == band && i < cells; i++)
			if (fabsf(pass->values[i]) >= (float)BIT(FLT_MANT_DIG))
				return false;
	return sample->weights[band] == 1;
}

struct replay {
	struct selection selection;
	const struct pass_sample *sample;
	enum band band;
	struct pass pass;
};

static int replay_band(const struct selection *selection, pass_visitor *visit, void *data)
{
	struct replay *replay = (struct replay *)selection;
	size_t cells = (size_t)selection->region->rows * selection->region->columns;
	struct pass *pass = &replay->pass;

	for_each_item(sampled, replay->sample->passes, replay->sample->count) {
		if (sampled->band != replay->band)
			continue;
		pass->stream = sampled->stream;
		pass->flags = sampled->flags;
		pass->weight = 1;
		pass->start_tsc = sampled->start_tsc;
		for (size_t i = 0; i < cells; i++)
			pass->values[i] = isnan(sampled->values[i]) ? RAWPMU_NO_COUNT :
								      (int64_t)sampled->values[i];
		visit(pass, data);
	}
	return 0;
}

int summarise_band(const struct pass_sample *sample, enum band band,
		   const struct summary_request *request, struct summary *summary,
		   struct rawpmu_error *error)
{
	struct replay replay = { select_all(NULL, sample->region), sample, .band = band };

	replay.selection.source = replay_band;
	return summarise(&replay.selection, request, summary, error);
}
