// SPDX-License-Identifier: MIT
/*
 * Incidents are alike if they have the same stage, flag and raised events. An event that only some
 * passes read cannot divide them, since the other passes may have had it too. Its rate in the
 * passes that read it then stands for the whole group, if there are at least two of them.
 */
#include "analysis/explain/group.h"
#include "common/support/array.h"

#define LIKE_LENGTH 3 /* Within this factor, one incident can stand for another. */

enum { LEAST_READERS = 2 };

static int compare_incidents(const void *first, const void *second, void *always_read)
{
	const struct incident *a = first, *b = second;
	uint64_t mask = *(const uint64_t *)always_read;
	const uint64_t one[] = { a->row, a->flag, a->has_counts, a->is_work, a->raised & mask },
		       other[] = { b->row, b->flag, b->has_counts, b->is_work, b->raised & mask };

	return memcmp(one, other, sizeof(one));
}

void sort_into_groups(struct tail *tail)
{
	if (tail->incidents)
		qsort_r(tail->incidents, tail->incident_count, sizeof(*tail->incidents),
			compare_incidents, &tail->always_read);
}

/* Which incidents a rate is taken over. */
struct likeness {
	enum cause flag;
	double least_ns, most_ns;
};

static struct rate rate_over(const struct baseline *b, const struct incident *incidents,
			     size_t count, struct likeness like, unsigned int column)
{
	struct rate rate = { 0 };
	double squares = 0;

	for_each_item(incident, incidents, count) {
		double each = excess_at(b, incident->pass, incident->row, column) / incident->ns;
		bool raised = incident->raised & BIT(column);

		if (isnan(each) || !incident->has_counts || incident->flag != like.flag ||
		    incident->ns < like.least_ns || incident->ns > like.most_ns)
			continue;
		rate.readers++;
		rate.raised_readers += raised;
		*(raised ? &rate.raised : &rate.everyday) += each;
		squares += raised ? each * each : 0;
	}
	if (rate.raised > 0 && rate.readers < (double)count)
		rate.doubt = sqrt(MAX(squares / pow(rate.raised, 2) - 1 / rate.readers, 0));
	rate.raised /= MAX(rate.readers, 1);
	rate.everyday /= MAX(rate.readers, 1);
	return rate;
}

/* A brief incident is dense with its own event, and says nothing of a long one elsewhere. */
static struct rate rate_of(const struct baseline *b, const struct tail *tail,
			   const struct group *group, unsigned int column)
{
	struct likeness like = { group->incidents->flag, 0, INFINITY };
	struct rate rate = rate_over(b, group->incidents, group->count, like, column);
	double mean_ns = 0;

	if (rate.readers >= LEAST_READERS || rate.readers == (double)group->count)
		return rate;
	for_each_item(incident, group->incidents, group->count)
		mean_ns += incident->ns / (double)group->count;
	like.least_ns = mean_ns / LIKE_LENGTH;
	like.most_ns = mean_ns * LIKE_LENGTH;
	rate = rate_over(b, tail->incidents, tail->incident_count, like, column);
	return rate.readers >= LEAST_READERS ? rate : (struct rate){ 0 };
}

static double highest_rate(const struct baseline *b, const struct group *group, enum cause cause)
{
	double highest = 0;

	for_each_bit(column, b->clue_columns)
		if (b->clues[column].cause == cause)
			highest = MAX(highest, group->rates[column].raised);
	return highest;
}

/* A line from another core or node is a data miss too, and cache-misses include those of code. */
static void prefer_specific_misses(const struct baseline *b, struct group *group)
{
	double specific = highest_rate(b, group, CAUSE_COHERENCE) +
			  highest_rate(b, group, CAUSE_REMOTE_MEMORY),
	       code = highest_rate(b, group, CAUSE_INSTRUCTION_MISSES);

	for_each_bit(column, b->clue_columns) {
		struct rate *rate = &group->rates[column];
		double left = rate->raised - specific -
			      (b->clues[column].cost == COST_CACHE_MISS ? code : 0);

		/* A small difference between two noisy counts is not evidence of anything. */
		if (b->clues[column].cause == CAUSE_DATA_MISSES)
			rate->raised = left > rate->raised / 4 ? left : 0;
	}
}

void measure_group(const struct baseline *b, const struct tail *tail, size_t first,
		   struct group *group)
{
	const struct incident *leader = &tail->incidents[first];
	uint64_t always_read = tail->always_read;

	*group = (struct group){ .incidents = leader };
	while (first + group->count < tail->incident_count &&
	       !compare_incidents(leader, leader + group->count, &always_read))
		group->count++;
	if (!leader->has_counts)
		return;
	for_each_bit(column, b->clue_columns | (BIT(b->user_cycles) & ~BIT(0)))
		group->rates[column] = rate_of(b, tail, group, column);
	prefer_specific_misses(b, group);
	for_each_bit(column, b->clue_columns) {
		const struct rate *rate = &group->rates[column];

		if (rate->raised > 0) {
			group->raised |= BIT(column);
			group->coverage =
				MIN(group->coverage + rate->raised_readers / rate->readers, 1);
		}
	}
}
