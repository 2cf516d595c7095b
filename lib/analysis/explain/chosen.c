// SPDX-License-Identifier: MIT
#include "analysis/explain/chosen.h"
#include "analysis/explain/tails.h"

#include <stdlib.h>
#include <string.h>

struct choice {
	struct pass_place places[MOST_CHOSEN], first;
	struct decoder decoder;
	struct pass_sample sample;
	struct summary all;
};

/* Returns the time of the fastest. */
static int64_t locate(struct records *records, const uint32_t *indexes, size_t count,
		      struct choice *c)
{
	int64_t least_ns = INT64_MAX;

	for (size_t i = 0; i < count; i++) {
		const struct block *block = block_of(records, indexes[i]);

		decode_record(&c->decoder, block->stream, record_in(records, block, indexes[i]));
		least_ns = MIN(least_ns, c->decoder.pass.values[0]);
		c->places[i] = (struct pass_place){ block->stream->thread,
						    position_in(block, indexes[i]) };
	}
	c->first = *c->places;
	qsort(c->places, count, sizeof(*c->places), compare_places);
	return least_ns;
}

int attribute_chosen(const struct selection *messages, unsigned int hop, const uint32_t *indexes,
		     size_t count, struct attribution *a, struct rawpmu_error *error)
{
	struct flow *flow = messages->region->flow;
	struct selection passes = select_all(flow->capture, flow->hops[hop].region), times;
	struct summary_request request = tails_request(0);
	struct choice *c = calloc(1, sizeof(*c));
	struct sample_limits limits;
	int result;

	memset(a, 0, sizeof(*a));
	if (!c)
		return out_of_memory(error);
	passes.threads = messages->threads;
	times = passes;
	times.only_time = true;
	request.wanted = time_alone;
	c->decoder.selection = &times;
	result = summarise(&times, &request, &c->all, error);
	if (!result) {
		const int64_t *ns = c->all.series->percentiles;
		int64_t least_ns = locate(&flow->records[hop], indexes, count, c);

		limits = (struct sample_limits){ ns[AT_MEDIAN], ns[AT_P90],
						 MAX(least_ns, ns[AT_MEDIAN] + 1), c->places,
						 count };
	}
	if (!result && c->all.series->count && limits.tail_ns <= c->all.series->max)
		result = take_sample(&passes, &c->all, &limits, &c->sample, error) ?:
				 attribute(&c->sample, &(struct judged){ UINT64_MAX, &c->first, 1 },
					   a, error);
	sample_free(&c->sample);
	summary_free(&c->all);
	free(c);
	return result;
}
