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
static bool is_clearly_above(double share, uint64_t samples, double base, uint64_t base_samples)
{
	double n = (double)samples, m = (double)base_samples;
	double pooled = (share * n + base * m) / (n + m);

	return share - base > LEAST_STANDARD_ERRORS * sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
}

static bool is_well_above(double share, uint64_t samples, double base, uint64_t base_samples)
{
	return share >= LEAST_RATIO * base && share - base >= LEAST_GAP &&
	       is_clearly_above(share, samples, base, base_samples);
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

/*
 * What turns a set's weight into an amount a pass. The passes counted their own cycles, and that
 * count is free of the samples' noise and of their leaning towards the passes that they disturbed.
 */
static double per_pass_scale(const struct profile *p, unsigned int column, enum set set)
{
	double passes = (double)p->join->passes[set], sampled = total_of(p, column, set)->weight;

	if ((int)column == cycles_column(p->data, MODE_USER) && sampled)
		return p->join->total_cycles[set] / sampled / passes;
	return 1 / passes;
}

/* Of the weight, from how it varies between passes. It is at least what counting would give. */
static double variance_of(const struct amount *amount, uint64_t passes)
{
	double square = amount->weight * amount->weight;

	return amount->samples ? fmax(amount->squares - square / (double)passes,
				      square / (double)amount->samples) :
				 0;
}

struct extra extra_of(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column)
{
	struct extra extra = { { NAN, NAN }, NAN, NAN, false };
	double variance = 0;

	if (!p->join->passes[CHOSEN] || !p->join->passes[TYPICAL])
		return extra;
	for (enum set set = CHOSEN; set < SETS; set++) {
		const struct amount *amount = amount_at(p, tally, row, column, set);
		double scale = per_pass_scale(p, column, set);

		extra.per_pass[set] = scale * amount->weight;
		variance += scale * scale * variance_of(amount, p->join->passes[set]);
	}
	extra.value = extra.per_pass[CHOSEN] - extra.per_pass[TYPICAL];
	extra.error = sqrt(variance);
	extra.significant = evidence_of(p, column) == EVIDENCE_ENOUGH &&
			    fabs(extra.value) > LEAST_STANDARD_ERRORS * extra.error;
	return extra;
}

static int fitness_to_rank(const struct profile *p, unsigned int column)
{
	const struct perf_event_attr *attr = &p->data->columns[column]->attr;
	bool is_time = counts_cycles(attr) || (attr->type == PERF_TYPE_SOFTWARE &&
					       attr->config <= PERF_COUNT_SW_TASK_CLOCK);

	return 4 * (evidence_of(p, column) == EVIDENCE_ENOUGH) +
	       2 * ((int)column == cycles_column(p->data, MODE_USER)) + is_time;
}

unsigned int ranking_column(const struct profile *p)
{
	unsigned int best = 0;

	for (unsigned int column = 1; column < p->data->column_count; column++)
		if (fitness_to_rank(p, column) > fitness_to_rank(p, best))
			best = column;
	return best;
}

struct tail_leader find_tail_leader(const struct profile *p)
{
	const struct tally *tally = &p->by_function;
	unsigned int first = ranking_column(p);
	struct tail_leader leader = { .same_shape = true };

	for (unsigned int i = 0; i < p->data->column_count; i++) {
		unsigned int column = (first + i) % p->data->column_count;
		double most = leader.function ? INFINITY : 0;

		for (size_t row = 0; row < tally->rows; row++) {
			struct extra extra = extra_of(p, tally, row, column);

			leader.same_shape &=
				!is_clearly_above(share_of(p, tally, row, column, CHOSEN),
						  total_of(p, column, CHOSEN)->samples,
						  share_of(p, tally, row, column, TYPICAL),
						  total_of(p, column, TYPICAL)->samples);
			if (!extra.significant || extra.value <= most)
				continue;
			most = extra.value;
			leader.function = &p->places.functions[row];
			leader.row = row;
			leader.column = column;
		}
	}
	return leader;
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
