// SPDX-License-Identifier: MIT
#include "analysis/stats/sums.h"

#include <stdlib.h>
#include <string.h>

static struct sum_group *group_for(struct sums *sums, size_t values, const struct sum_key *key)
{
	size_t at = ((key->columns + key->rows * 1021) * 0x9e3779b97f4a7c15ULL >> 32) % SUM_SLOTS;
	struct sum_group *group;

	if (!sums->slots && !(sums->slots = calloc(SUM_SLOTS, sizeof(struct sum_group *)))) {
		sums->short_of_memory = true;
		return NULL;
	}
	for (; (group = sums->slots[at]); at = (at + 1) % SUM_SLOTS)
		if (!memcmp(&group->key, key, sizeof(*key)))
			return group;
	if (sums->group_count == MOST_SUM_GROUPS)
		return NULL;
	group = sums->slots[at] = calloc(1, sizeof(*group) + values * sizeof(*group->values));
	if (!group) {
		sums->short_of_memory = true;
		return NULL;
	}
	sums->group_count++;
	group->key = *key;
	return group;
}

static uint64_t known_columns(const struct captured_region *region, const struct pass *pass,
			      unsigned int row)
{
	uint64_t columns = 0;

	for (unsigned int column = 0; column < region->columns; column++)
		columns |=
			(uint64_t)(pass->values[row * region->columns + column] != RAWPMU_NO_COUNT)
			<< column;
	return columns;
}

/* A row's time is @ns, or its own if that is NULL. Each value counts @times. */
static void add_rows(struct sums *sums, const struct captured_region *region,
		     const struct pass *pass, const struct sum_key *key, const int64_t *ns,
		     double times)
{
	struct sum_group *group = group_for(sums, (size_t)region->rows * region->columns, key);
	double ticks_per_ns = (double)pass->stream->tsc_khz * 1e-6;

	if (!group)
		return;
	group->passes += pass->weight;
	for_each_bit(row, key->rows) {
		size_t at = row * region->columns;
		double time = times * (double)(ns ? *ns : pass->values[at]);

		group->ticks[row] += time * ticks_per_ns;
		group->values[at] += time;
		for_each_bit(column, key->counted_rows & BIT(row) ? key->columns & ~BIT(0) : 0)
			group->values[at + column] += times * (double)pass->values[at + column];
	}
}

/*
 * Each pass of a message has its own events, so each row is summed apart. Nothing is counted in a
 * wait, so the time that goes with the whole message's counts leaves the waits out.
 */
static void add_message(struct sums *sums, const struct captured_region *region,
			const struct pass *message)
{
	int64_t working_ns = 0;

	for (unsigned int row = region->rows; row--;) {
		struct sum_key key = { known_columns(region, message, row), BIT(row), BIT(row) };

		if (key.columns <= BIT(0))
			continue;
		add_rows(sums, region, message, &key, row ? NULL : &working_ns, 1);
		if (!(region->inner_rows & BIT(row)))
			working_ns += message->values[(size_t)row * region->columns];
	}
}

static void add_pass(struct sums *sums, const struct captured_region *region,
		     const struct pass *pass, double times)
{
	uint64_t rows = UINT64_MAX >> (64 - region->rows);

	if (counts_hold(pass->stream->perf, pass->flags))
		add_rows(sums, region, pass,
			 &(struct sum_key){ known_columns(region, pass, 0), rows,
					    stream_counters(pass->stream, 1) ? rows : BIT(0) },
			 NULL, times);
}

void sums_add(struct sums *sums, const struct captured_region *region, const struct pass *pass)
{
	if (!region->flow)
		add_pass(sums, region, pass, pass->weight);
	else if (region->first->layout.counters)
		add_message(sums, region, pass);
}

void sums_add_totals(struct sums *sums, const struct captured_region *region,
		     const struct pass *totals)
{
	add_pass(sums, region, totals, 1);
}

void sums_free(struct sums *sums)
{
	for (size_t i = 0; sums->slots && i < SUM_SLOTS; i++)
		free(sums->slots[i]);
	free(sums->slots);
	*sums = (struct sums){ 0 };
}
