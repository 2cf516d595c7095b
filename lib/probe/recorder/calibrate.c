// SPDX-License-Identifier: MIT
/* Measures what a region's probes add, from empty passes of no, one and two marks. */
#include "probe/recorder/region.h"

#include <stdlib.h>

enum { WARM_UP = 8, SAMPLES = 51, ATTEMPTS = 2000, MOST_MARKS = 2, POINTS = MOST_MARKS + 2 };

#define SYMBOL(name) __asm__(name) __attribute__((visibility("default")))
void called_enter(struct rawpmu_region *region) SYMBOL("rawpmu_enter");
void called_mark(struct rawpmu_region *region) SYMBOL("rawpmu_mark");
void called_leave(struct rawpmu_region *region, uint64_t tag) SYMBOL("rawpmu_leave");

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
EMPTY_PASS(called_0, called_, 0)
EMPTY_PASS(called_1, called_, 1)
EMPTY_PASS(called_2, called_, 2)

static void (*const empty_passes[FLAVOURS][MOST_MARKS + 1])(struct rawpmu_region *) = {
	[INLINE] = { inline_0, inline_1, inline_2 },
	[OUT_OF_LINE] = { called_0, called_1, called_2 },
};

/* Row 0 is the whole pass, and the others are its stages. */
struct medians {
	int64_t of[POINTS][QUANTITIES];
};

static int measure(struct region *region, int flavour, unsigned int marks, struct medians *medians,
		   struct rawpmu_error *error)
{
	int64_t(*samples)[QUANTITIES][SAMPLES] = calloc(POINTS, sizeof(*samples));
	const struct record *record = &region->hot->record;
	struct record_layout layout = region->layout;
	size_t taken = 0;

	if (!samples)
		return out_of_memory(error);
	layout.marks = marks;
	for (int attempt = -WARM_UP; attempt < ATTEMPTS && taken < SAMPLES; attempt++) {
		empty_passes[flavour][marks](region->hot);
		if (attempt < 0 || record_flags(record, &layout, region->session->hot->is_perf))
			continue;
		for (unsigned int row = 0; row <= marks + 1; row++)
			for (unsigned int q = 0;
			     q <= (row && marks ? layout.mark_counters : layout.counters); q++)
				samples[row][q][taken] =
					record_difference(record, &layout, row ? row - 1 : 0,
							  row ? row : marks + 1, q);
		taken++;
	}
	for (unsigned int row = 0; row < POINTS; row++)
		for (unsigned int q = 0; q < QUANTITIES; q++)
			medians->of[row][q] = median(samples[row][q], taken);
	free(samples);
	return taken ? 0 :
		       fail(error, EAGAIN,
			    "no pass was clean, so the probes cannot be calibrated: the "
			    "thread is off its CPU, or the counters were taken away");
}

static int calibrate_flavour(struct region *region, int flavour, struct rawpmu_error *error)
{
	int64_t(*costs)[QUANTITIES] = region->costs.of[flavour];
	unsigned int marks = region->layout.marks, measured = MIN(marks, MOST_MARKS);
	struct medians fewer = { 0 }, most;
	int result = measure(region, flavour, measured, &most, error);

	if (!result && marks > measured)
		result = measure(region, flavour, measured - 1, &fewer, error);
	for (unsigned int q = 0; q < QUANTITIES && !result; q++) {
		costs[INTERVAL_PASS][q] = most.of[0][q] + (int64_t)(marks - measured) *
								  (most.of[0][q] - fewer.of[0][q]);
		costs[INTERVAL_FIRST][q] = most.of[1][q];
		costs[INTERVAL_MIDDLE][q] = measured == MOST_MARKS ? most.of[2][q] : 0;
		costs[INTERVAL_LAST][q] = most.of[measured + 1][q];
	}
	return result;
}

/* The control page is private for now, and with no ring a pass goes no further than the record. */
int region_calibrate(struct region *region, struct rawpmu_error *error)
{
	struct rawpmu_region *hot = region->hot;
	int result = 0;

	region_aim(region, &region->layout);
	control_of(hot)->on = control_of(hot)->generation = hot->seen = 1;
	for (int flavour = 0; flavour < FLAVOURS && !result; flavour++)
		result = calibrate_flavour(region, flavour, error);
	return result;
}
