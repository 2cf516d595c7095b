// SPDX-License-Identifier: MIT
#include "analysis/profile/judge.h"

#include <math.h>

/* A sample that is not precise can come about this long after its event. */
enum { SKID_CYCLES = 200, SKID_NS = 70 };
/* A pass must last several skids, or many of its samples belong to events before it. */
enum { LEAST_SKIDS_IN_PASS = 5 };

/* A share is well above another if it leads by this ratio, this gap and this many errors. */
#define LEAST_RATIO 2.0
#define LEAST_GAP 0.05
#define LEAST_STANDARD_ERRORS 4.0

bool can_skid(const struct sampled_event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && !is_sampled_precisely(event);
}

static bool passes_are_too_short(const struct join *join)
{
	double passes = (double)join->passes[CHOSEN];

	if (join->total_cycles[CHOSEN])
		return join->total_cycles[CHOSEN] / passes < LEAST_SKIDS_IN_PASS * SKID_CYCLES;
	return join->total_ns[CHOSEN] / passes < LEAST_SKIDS_IN_PASS * SKID_NS;
}

uint64_t samples_in_evidence(const struct profile *p, unsigned int column)
{
	uint64_t chosen = total_of(p, column, CHOSEN)->samples;

	return p->join->slowest ? MIN(chosen, total_of(p, column, TYPICAL)->samples) : chosen;
}

enum evidence evidence_of(const struct profile *p, unsigned int column)
{
	if (samples_in_evidence(p, column) < LEAST_SAMPLES)
		return EVIDENCE_TOO_FEW_SAMPLES;
	if (p->join->region && can_skid(p->data->columns[column]) && passes_are_too_short(p->join))
		return EVIDENCE_LOST_IN_SKID;
	return EVIDENCE_ENOUGH;
}

bool profile_is_conclusive(const struct profile *p)
{
	for (unsigned int column = 0; column < p->data->column_count; column++)
		if (evidence_of(p, column) == EVIDENCE_ENOUGH)
			return true;
	return false;
}

static bool counts_cycles(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type >= PERF_TYPE_RAW &&
	       (attr->config == CONFIG_CYCLES_INTEL || attr->config == CONFIG_CYCLES_AMD);
}

/* Returns the column of cycles in just these modes, or -1. Other modes' shares do not compare. */
static int cycles_column(const struct perf_data *data, unsigned int modes)
{
	for (unsigned int column = 0; column < data->column_count; column++)
		if (counts_cycles(&data->columns[column]->attr) &&
		    data->columns[column]->modes == modes)
			return (int)column;
	return -1;
}

/* The standard error is that of a two-proportion z-test. */
static bool is_well_above(double share, uint64_t samples, double base, uint64_t base_samples)
{
	double n = (double)samples, m = (double)base_samples;
	double pooled = (share * n + base * m) / (n + m);
	double standard_error = sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));

	return share >= LEAST_RATIO * base && share - base >= LEAST_GAP &&
	       share - base >= LEAST_STANDARD_ERRORS * standard_error;
}

bool is_above_cycles(const struct profile *p, const struct tally *tally, size_t row,
		     unsigned int column)
{
	int cycles = cycles_column(p->data, p->data->columns[column]->modes);

	return cycles >= 0 && is_well_above(share_of(p, tally, row, column, CHOSEN),
					    total_of(p, column, CHOSEN)->samples,
					    share_of(p, tally, row, cycles, CHOSEN),
					    total_of(p, cycles, CHOSEN)->samples);
}

bool is_above_typical(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column)
{
	return is_well_above(share_of(p, tally, row, column, CHOSEN),
			     total_of(p, column, CHOSEN)->samples,
			     share_of(p, tally, row, column, TYPICAL),
			     total_of(p, column, TYPICAL)->samples);
}

struct tail_difference widest_tail_difference(const struct profile *p)
{
	const struct tally *tally = &p->by_function;
	struct tail_difference widest = { 0 };

	for (size_t row = 0; row < tally->rows; row++) {
		for (unsigned int column = 0; column < p->data->column_count; column++) {
			double tail = share_of(p, tally, row, column, CHOSEN);
			double typical = share_of(p, tally, row, column, TYPICAL);

			if (is_above_typical(p, tally, row, column) &&
			    tail - typical > widest.tail_share - widest.typical_share)
				widest = (struct tail_difference){ &p->places.functions[row],
								   p->data->columns[column], tail,
								   typical };
		}
	}
	return widest;
}

/*
 * A sample's handler adds no user-mode cycles itself, but the cache misses that it leaves behind
 * do. If those decide which passes are slowest, the tail has more samples than its cycles account
 * for.
 */
bool sampling_made_the_tail(const struct profile *p)
{
	int column = cycles_column(p->data, MODE_USER);
	double tail_rate, typical_rate;

	if (!p->join->slowest || column < 0 || total_of(p, column, CHOSEN)->samples < LEAST_SAMPLES)
		return false;
	tail_rate = total_of(p, column, CHOSEN)->weight / p->join->total_cycles[CHOSEN];
	typical_rate = total_of(p, column, TYPICAL)->weight / p->join->total_cycles[TYPICAL];
	return tail_rate / typical_rate > LEAST_RATIO;
}
