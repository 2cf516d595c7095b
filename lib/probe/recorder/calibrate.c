// SPDX-License-Identifier: MIT
#include "probe/recorder/calibrate.h"
#include "probe/recorder/choice.h"
#include "probe/recorder/state.h"
#include "probe/released/region.h"
#include "probe/session/called.h"
#include "probe/session/typical.h"

#include <stdlib.h>

CALLED_PROBE(enter);
CALLED_PROBE(mark);
CALLED_PROBE(leave);

enum { MOST_MARKS = 2, POINTS = MOST_MARKS + 2 };

/* The last statement keeps the call before it from being a tail call. */
#define EMPTY_PASS(name, prefix, marks)                \
	static void name(struct rawpmu_region *region) \
	{                                              \
		prefix##enter(region);                 \
		if ((marks) > 0)                       \
			prefix##mark(region);          \
		if ((marks) > 1)                       \
			prefix##mark(region);          \
		prefix##leave(region, 0);              \
		__asm__ volatile("");                  \
	}
EMPTY_PASS(inline_0, rawpmu_, 0)
EMPTY_PASS(inline_1, rawpmu_, 1)
EMPTY_PASS(inline_2, rawpmu_, 2)
EMPTY_PASS(released_0, released_, 0)
EMPTY_PASS(released_1, released_, 1)
EMPTY_PASS(released_2, released_, 2)
EMPTY_PASS(called_0, called_, 0)
EMPTY_PASS(called_1, called_, 1)
EMPTY_PASS(called_2, called_, 2)

static void (*const empty_passes[PROBE_KINDS][MOST_MARKS + 1])(struct rawpmu_region *) = {
	[PROBE_RELEASED] = { released_0, released_1, released_2 },
	[PROBE_INLINE] = { inline_0, inline_1, inline_2 },
	[PROBE_OUT_OF_LINE] = { called_0, called_1, called_2 },
};

/* Row 0 is the whole pass, and the others are its stages. The counters are a pass's, not events. */
struct measured {
	int64_t of[POINTS][QUANTITIES];
};

static unsigned int counters_in(const struct record_layout *layout, unsigned int row)
{
	return row && layout->marks ? layout->mark_counters : layout->counters;
}

static int measure(struct region *region, int kind, unsigned int marks, struct measured *typical,
		   struct rawpmu_error *error)
{
	int64_t(*samples)[POINTS][MOST_SAMPLES] =
		calloc(1 + region->layout.counters, sizeof(*samples));
	struct rawpmu_region *handle = &region->recorder->handle;
	const struct session *s = region->session;
	struct record_layout layout = region->layout;
	size_t taken = 0;

	if (!samples)
		return out_of_memory(error);
	layout.marks = marks;
	for (int attempt = -WARM_UP; attempt < MOST_ATTEMPTS && taken < samples_for(s->tsc_step);
	     attempt++) {
		dither(s->tsc_step, attempt);
		(s->call_nothing ?: empty_passes[kind][marks])(handle);
		if (attempt < 0 || record_flags(&handle->record, &layout, word_is_perfs(s)))
			continue;
		for (unsigned int row = 0; row <= marks + 1; row++)
			for (unsigned int q = 0; q <= counters_in(&layout, row); q++)
				samples[q][row][taken] = record_difference(&handle->record, &layout,
									   row ? row - 1 : 0,
									   row ? row : marks + 1,
									   q);
		taken++;
	}
	for (unsigned int row = 0; row <= marks + 1; row++)
		for (unsigned int q = 0; q <= counters_in(&layout, row); q++)
			typical->of[row][q] =
				typical_value(samples[q][row], taken, q ? 0 : s->tsc_step);
	free(samples);
	return taken ? 0 :
		       fail(error, EAGAIN,
			    "no pass was clean, so the probes cannot be calibrated: the "
			    "thread is off its CPU, or the counters were taken away");
}

/* Each mark after the second is taken to cost a pass as much as the second does. */
static int calibrate_kind(struct region *region, int kind, struct rawpmu_error *error)
{
	int64_t(*costs)[QUANTITIES] = region->costs.of[kind];
	unsigned int marks = region->layout.marks, measured = MIN(marks, MOST_MARKS), q = 0;
	struct measured fewer = { 0 }, most = { 0 };
	int result = measure(region, kind, measured, &most, error);

	if (!result && marks > measured)
		result = measure(region, kind, measured - 1, &fewer, error);
	for_each_bit(quantity, region->chosen << 1 | 1) {
		costs[INTERVAL_PASS][quantity] =
			most.of[0][q] +
			(int64_t)(marks - measured) * (most.of[0][q] - fewer.of[0][q]);
		costs[INTERVAL_FIRST][quantity] = most.of[1][q];
		costs[INTERVAL_MIDDLE][quantity] = measured == MOST_MARKS ? most.of[2][q] : 0;
		costs[INTERVAL_LAST][quantity] = most.of[measured + 1][q];
		q++;
	}
	return result;
}

/*
 * Calibrates a pass that reads the first event, and others from @next on. Each counter's window
 * holds the same instructions, so an event costs as much whichever others are read with it.
 */
static int calibrate_events(struct region *region, unsigned int next, struct rawpmu_error *error)
{
	unsigned int counters = region->layout.counters;
	int result = 0;

	region->chosen = BIT(counters) - 1;
	if (region->layout.chosen_from)
		region_choose(region, 1 | (BIT(counters - 1) - 1) << MIN(
						  next, region->layout.chosen_from - counters + 1));
	/* A hook's records read as the inline probes', and its regions have no other kind. */
	if (region->session->call_nothing)
		return calibrate_kind(region, PROBE_INLINE, error);
	for (int kind = 0; kind < PROBE_KINDS && !result; kind++)
		result = calibrate_kind(region, kind, error);
	return result;
}

/* No ring is mapped yet, so the settings are private, and each pass stays in the handle. */
int region_calibrate(struct region *region, struct rawpmu_error *error)
{
	const struct record_layout *layout = &region->layout;
	struct ring *control = control_of(region->recorder);
	unsigned int next = 1;
	int result;

	recorder_configure(region->recorder, region->session, layout);
	control->settings.on = control->settings.generation = 1;
	region->settings = settings_word(control);
	region->skip = 0;
	settle_region(region);
	do {
		result = calibrate_events(region, next, error);
		next += layout->counters - 1;
	} while (!result && layout->counters > 1 && next < layout->chosen_from);
	return result;
}
