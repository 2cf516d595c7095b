// SPDX-License-Identifier: MIT
#include "probe/recorder/calibrate.h"
#include "probe/session/median.h"

#include <stdlib.h>

enum { WARM_UP = 8, SAMPLES = 51, ATTEMPTS = 2000, MOST_MARKS = 2, POINTS = MOST_MARKS + 2 };

/* The exported probes, under other names so that the inline definitions do not replace them. */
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

static void (*const empty_passes[PROBE_KINDS][MOST_MARKS + 1])(struct rawpmu_region *) = {
	[PROBE_INLINE] = { inline_0, inline_1, inline_2 },
	[PROBE_OUT_OF_LINE] = { called_0, called_1, called_2 },
};

/* Row 0 is the whole pass, and the others are its stages. */
struct medians {
	int64_t of[POINTS][QUANTITIES];
};

static int measure(struct region *region, int kind, unsigned int marks, struct medians *medians,
		   struct rawpmu_error *error)
{
	int64_t(*samples)[QUANTITIES][SAMPLES] = calloc(POINTS, sizeof(*samples));
	const struct record *record = &region->handle->record;
	struct record_layout layout = region->layout;
	size_t taken = 0;

	if (!samples)
		return out_of_memory(error);
	layout.marks = marks;
	for (int attempt = -WARM_UP; attempt < ATTEMPTS && taken < SAMPLES; attempt++) {
		empty_passes[kind][marks](region->handle);
		if (attempt < 0 || record_flags(record, &layout, region->session->handle->is_perf))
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

/* Each mark after the second is taken to cost a pass as much as the second does. */
static int calibrate_kind(struct region *region, int kind, struct rawpmu_error *error)
{
	int64_t(*costs)[QUANTITIES] = region->costs.of[kind];
	unsigned int marks = region->layout.marks, measured = MIN(marks, MOST_MARKS);
	struct medians fewer = { 0 }, most;
	int result = measure(region, kind, measured, &most, error);

	if (!result && marks > measured)
		result = measure(region, kind, measured - 1, &fewer, error);
	for (unsigned int q = 0; q < QUANTITIES && !result; q++) {
		costs[INTERVAL_PASS][q] = most.of[0][q] + (int64_t)(marks - measured) *
								  (most.of[0][q] - fewer.of[0][q]);
		costs[INTERVAL_FIRST][q] = most.of[1][q];
		costs[INTERVAL_MIDDLE][q] = measured == MOST_MARKS ? most.of[2][q] : 0;
		costs[INTERVAL_LAST][q] = most.of[measured + 1][q];
	}
	return result;
}

/* No ring is mapped yet, so the settings are private, and each pass stays in the handle's record.
 */
int region_calibrate(struct region *region, struct rawpmu_error *error)
{
	struct rawpmu_region *handle = region->handle;
	int result = 0;

	region_handle_configure(handle, region->session, &region->layout);
	control_of(handle)->on = control_of(handle)->generation = handle->generation = 1;
	for (int kind = 0; kind < PROBE_KINDS && !result; kind++)
		result = calibrate_kind(region, kind, error);
	return result;
}
