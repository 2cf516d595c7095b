// SPDX-License-Identifier: MIT
/*
 * Choosing the slowest passes also chooses those that happened to have a few more misses, so a tail
 * always has more of every event than the typical pass. A count is believed only if:
 *
 * - it is further out than choosing the slowest passes could have taken it; or
 * - it is also raised in the peers, which are all the sampled passes, slow or not, that have about
 *   as much time that prices leave over. That time is independent of everyday counts, so choosing
 *   by it favours none of them.
 */
#include "analysis/explain/chance.h"
#include "common/support/array.h"
#include "common/support/median.h"

/* The standard deviations beyond the tail's start that a count needs: alone, or in a group. */
#define ALONE_SIGMAS 1.7
#define GROUP_SIGMAS 1.0
#define LEAST_SIGMAS 2 /* A member of a group that is raised needs only this many. */
#define STALL_SIGMAS 5 /* Time that prices leave over is a stall if it is this far out. */
#define PEER_SIGMAS 3.8 /* The peers' mean must be this many standard errors up, */
#define LEAST_PEER_SHIFT 0.5 /* and this many standard deviations. */

enum { LEAST_GROUP = 3, SIGMA_PARTS = 100, PEER_BINS = 20 * CAPPED_SIGMAS + 1 };

struct judge {
	const struct baseline *baseline;
	struct tail *tail;
	double tail_sigmas; /* Where the tail starts, in a normal distribution. */
	int64_t *scratch; /* Room for a number for each incident. */
	struct peers *peers; /* For each column. */
};

/* The weighted counts of one event in the peers. */
struct peers {
	double weight, squared_weights, sigmas, up_to_median;
	double bins[PEER_BINS]; /* By capped_sigmas(), in tenths. */
};

static double sigmas_of_share(double share)
{
	double low = 0, high = 10;

	while (high - low > 0.01)
		*(erfc((low + high) / 2 / M_SQRT2) / 2 > share ? &low : &high) = (low + high) / 2;
	return low;
}

static double count_in(const struct judge *j, const struct incident *incident, unsigned int column)
{
	return incident->has_counts ?
		       excess_at(j->baseline, incident->pass, incident->row, column) +
			       scatter_at(j->baseline, incident->row, column)->mean :
		       NAN;
}

/* A count with a very wide scatter is not noise if it lengthens the pass by half on its own. */
static double sigmas_in(const struct judge *j, const struct incident *incident, unsigned int column)
{
	const struct baseline *b = j->baseline;
	const struct scatter *scatter = scatter_at(b, incident->row, column);
	double count = count_in(j, incident, column);

	if (!(count > scatter->common))
		return 0;
	if ((count - scatter->mean) * b->prices[column].ns >= scatter_at(b, 0, 0)->mean / 2 &&
	    unpriced_ns(b, incident->pass, incident->row) < incident->ns / 2)
		return sigmas_above_moderate(scatter, count);
	return sigmas_above(scatter, count);
}

static void mark_far_out(const struct judge *j, unsigned int row, unsigned int column)
{
	double least = j->tail_sigmas + ALONE_SIGMAS;
	size_t count = 0;

	for_each_item(incident, j->tail->incidents, j->tail->incident_count)
		if (incident->row == row && !isnan(count_in(j, incident, column)))
			j->scratch[count++] =
				(int64_t)(MIN(sigmas_in(j, incident, column), 1e6) * SIGMA_PARTS);
	if (count >= LEAST_GROUP &&
	    (double)median(j->scratch, count) >= (j->tail_sigmas + GROUP_SIGMAS) * SIGMA_PARTS)
		least = LEAST_SIGMAS;
	for (size_t i = 0; i < j->tail->incident_count && count; i++) {
		struct incident *incident = &j->tail->incidents[i];

		if (incident->row == row && sigmas_in(j, incident, column) >= least)
			incident->raised |= BIT(column);
	}
}

static bool is_stalled(const struct judge *j, const struct incident *incident, unsigned int row)
{
	return incident->row == row && incident->has_counts &&
	       incident->flag == CAUSE_UNEXPLAINED &&
	       unpriced_ns(j->baseline, incident->pass, row) >
		       MAX(incident->ns / 4, STALL_SIGMAS * j->baseline->unpriced_sd[row]);
}

static void add_peer(struct peers *peers, const struct scatter *scatter, double count,
		     double weight)
{
	double sigmas = capped_sigmas(scatter, count);

	peers->weight += weight;
	peers->squared_weights += weight * weight;
	peers->sigmas += weight * sigmas;
	peers->up_to_median += count <= scatter->median ? weight : 0;
	peers->bins[(int)((sigmas + CAPPED_SIGMAS) * 10)] += weight;
}

/*
 * Above how many sigmas a stalled incident's count is raised, or infinity. Some peers may be
 * stalled for another reason. The low counts among them show how many, and that share is left out.
 */
static double least_raised(const struct peers *peers, const struct scatter *scatter)
{
	double shift = (peers->sigmas / peers->weight - MAX(scatter->mean_sigmas, 0)) /
		       scatter->sd_sigmas,
	       error = sqrt(peers->squared_weights) / peers->weight;
	double ordinary = peers->up_to_median / scatter->to_median;
	int bin = 0;

	if (!(shift >= MAX(LEAST_PEER_SHIFT, PEER_SIGMAS * error)))
		return INFINITY;
	while (bin < PEER_BINS && ordinary >= peers->bins[bin])
		ordinary -= peers->bins[bin++];
	return MAX(bin / 10.0 - CAPPED_SIGMAS, 0);
}

/* Peers are matched by a column's excess, or for column 0 by the time that prices leave over. */
static double matched_value(const struct baseline *b, const struct sampled_pass *pass,
			    unsigned int row, unsigned int matched)
{
	return matched ? excess_at(b, pass, row, matched) : unpriced_ns(b, pass, row);
}

static void gather_peers(const struct judge *j, unsigned int row, unsigned int matched,
			 double wanted)
{
	const struct baseline *b = j->baseline;

	memset(j->peers, 0, MAX_COLUMNS * sizeof(*j->peers));
	for_each_item(pass, b->sample->passes, b->sample->count) {
		double value;

		if (pass->flags || !(excess_at(b, pass, row, 0) > 0))
			continue;
		value = matched_value(b, pass, row, matched);
		if (!(value >= wanted / 2 && value <= wanted * 4))
			continue;
		for_each_bit(column, b->clue_columns)
			if (!isnan(excess_at(b, pass, row, column)))
				add_peer(&j->peers[column], scatter_at(b, row, column),
					 sampled_value(b->sample, pass, row, column),
					 b->sample->weights[pass->band]);
	}
}

static void mark_column_by_peers(const struct judge *j, unsigned int row, unsigned int column)
{
	const struct scatter *scatter = scatter_at(j->baseline, row, column);
	double least = least_raised(&j->peers[column], scatter);

	for (size_t i = 0; i < j->tail->incident_count && !isinf(least); i++) {
		struct incident *incident = &j->tail->incidents[i];

		if (incident->row == row && count_in(j, incident, column) > scatter->mean &&
		    sigmas_above(scatter, count_in(j, incident, column)) >= least &&
		    (unpriced_ns(j->baseline, incident->pass, row) > incident->ns / 4 ||
		     incident->raised & BIT(j->baseline->miss_cycles)))
			incident->raised |= BIT(column);
	}
}

static void mark_by_peers(const struct judge *j, unsigned int row, unsigned int matched,
			  uint64_t columns)
{
	size_t count = 0;

	for_each_item(incident, j->tail->incidents, j->tail->incident_count)
		if (matched ? incident->row == row && incident->raised & BIT(matched) :
			      is_stalled(j, incident, row))
			j->scratch[count++] = (int64_t)MIN(
				matched_value(j->baseline, incident->pass, row, matched), 1e18);
	if (!count || !columns)
		return;
	gather_peers(j, row, matched, (double)median(j->scratch, count));
	for_each_bit(column, columns)
		mark_column_by_peers(j, row, column);
}

/* Whether most of the row's incidents that read @column have it raised. */
static bool is_mostly_raised(const struct judge *j, unsigned int row, unsigned int column)
{
	int64_t lead = 0;

	for_each_item(incident, j->tail->incidents, j->tail->incident_count)
		if (incident->row == row && !isnan(count_in(j, incident, column)))
			lead += incident->raised & BIT(column) ? 1 : -1;
	return lead > 0;
}

/* Slower memory hurts most the passes with most misses, so those peers are matched by latency. */
static void mark_row(const struct judge *j, unsigned int row)
{
	const struct baseline *b = j->baseline;
	uint64_t latency = b->clue_columns & BIT(b->miss_cycles);

	for_each_bit(column, b->clue_columns)
		mark_far_out(j, row, column);
	mark_by_peers(j, row, 0, latency);
	mark_by_peers(j, row,
		      latency && is_mostly_raised(j, row, b->miss_cycles) ? b->miss_cycles : 0,
		      b->clue_columns & ~latency);
}

/* The flag itself shows that the kernel's extra time was no accident. */
static void mark_flagged_kernel_time(const struct judge *j)
{
	unsigned int column = j->baseline->kernel_cycles;

	for (size_t i = 0; i < j->tail->incident_count && j->baseline->clue_columns & BIT(column);
	     i++) {
		struct incident *incident = &j->tail->incidents[i];
		const struct scatter *scatter = scatter_at(j->baseline, incident->row, column);

		if (incident->flag != CAUSE_UNEXPLAINED &&
		    count_in(j, incident, column) >
			    scatter->mean + 3 * sqrt(scatter->variance) + 10)
			incident->raised |= BIT(column);
	}
}

int mark_raised_events(const struct baseline *b, double tail_share, struct tail *tail,
		       struct rawpmu_error *error)
{
	struct judge j = { b, tail, sigmas_of_share(tail_share),
			   calloc(tail->incident_count + 1, sizeof(*j.scratch)),
			   calloc(MAX_COLUMNS, sizeof(*j.peers)) };
	int result = j.scratch && j.peers ? 0 : out_of_memory(error);

	for (unsigned int row = 0; !result && row < b->region->rows; row++)
		mark_row(&j, row);
	mark_flagged_kernel_time(&j);
	free(j.peers);
	free(j.scratch);
	return result;
}
