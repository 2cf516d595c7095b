// SPDX-License-Identifier: MIT
#include "analysis/explain/delays.h"
#include "analysis/explain/tails.h"
#include "common/support/array.h"

/* A stage with less of a message's extra time is everyday variation. */
#define LEAST_PART 0.05
/* One lost time slice would otherwise outweigh a thousand slow messages. */
#define MOST_TIMES_MEDIAN 5

struct tally {
	const struct flow *flow;
	const struct summary *typical;
	struct delays *delays;
	bool short_of_memory;
};

static double extra_in(const struct tally *t, const struct pass *message, unsigned int row)
{
	int64_t ns = message->values[(size_t)row * t->typical->region->columns],
		usual = series_at(t->typical, row, 0)->percentiles[AT_MEDIAN];

	return row && ns != RAWPMU_NO_COUNT && ns > usual ? (double)ns - (double)usual : 0;
}

static void add_message(const struct pass *message, void *data)
{
	struct tally *t = data;
	struct delays *d = t->delays;
	double total = 0, weight;

	for_each_item(hop, t->flow->hops, t->flow->hop_count)
		total += extra_in(t, message, hop->wait_row) + extra_in(t, message, hop->row);
	if (!total)
		return;
	weight = MIN(d->limit_ns / total, 1);
	d->total_ns += weight * total;
	d->beyond_limit_ns += (1 - weight) * total;
	for (unsigned int i = 0; i < t->flow->hop_count; i++) {
		double wait = extra_in(t, message, t->flow->hops[i].wait_row),
		       work = extra_in(t, message, t->flow->hops[i].row);
		uint32_t index = message->hops[i]->index;

		if (wait >= LEAST_PART * total) {
			d->waits[i][index].ns += (float)(weight * wait);
			d->waits[i][index].messages++;
		}
		if (work >= LEAST_PART * total) {
			d->work[i].ns += weight * work;
			t->short_of_memory |=
				!array_push(d->work[i].passes, d->work[i].count, index);
		}
	}
}

int find_delays(const struct selection *slow, const struct summary *typical,
		const struct summary *tail, struct delays *d, struct rawpmu_error *error)
{
	struct tally tally = { slow->region->flow, typical, .delays = d };
	int result;

	*d = (struct delays){ .limit_ns = MOST_TIMES_MEDIAN *
					  ((double)tail->series->percentiles[AT_MEDIAN] -
					   (double)typical->series->percentiles[AT_MEDIAN]) };
	for (unsigned int i = 0; i < tally.flow->hop_count; i++) {
		d->waits[i] = calloc((size_t)tally.flow->records[i].count + 1, sizeof(**d->waits));
		if (!d->waits[i])
			return out_of_memory(error);
	}
	result = each_pass(slow, add_message, &tally, error);
	return !result && tally.short_of_memory ? out_of_memory(error) : result;
}

void delays_free(struct delays *d)
{
	for (unsigned int i = 0; i < MAX_HOPS; i++) {
		free(d->waits[i]);
		free(d->work[i].passes);
	}
}
