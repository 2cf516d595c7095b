// SPDX-License-Identifier: MIT
#include "analysis/explain/tails.h"

#include <string.h>

#define SMALLEST_TAIL 1.2 /* A tail starts at least this many times above the median, */
#define SMALLEST_FAR_TAIL 2 /* or this many, if it is far from p99.9. */
#define FAR_SLOWER 4 /* A narrower tail has at least this many times the extra time. */

enum { TSC_GRAIN_NS = 10 };
enum { AT_P99_9 = 7, AT_ASKED = 12 };

static const percentile_t percentiles[AT_ASKED] = {
	PERCENTILE(50),	   PERCENTILE(90),    PERCENTILE(95),	 PERCENTILE(98),
	PERCENTILE(99),	   PERCENTILE(99.5),  PERCENTILE(99.8),	 PERCENTILE(99.9),
	PERCENTILE(99.95), PERCENTILE(99.98), PERCENTILE(99.99), PERCENTILE(99.999),
};

struct summary_request tails_request(percentile_t asked)
{
	struct summary_request request = { .percentile_count = AT_ASKED + 1,
					   .only_of_time = AT_ASKED };

	memcpy(request.percentiles, percentiles, sizeof(percentiles));
	request.percentiles[AT_ASKED] = asked;
	return request;
}

bool has_enough_passes(const struct series *ns, percentile_t percentile)
{
	return ns->count && ns->count - rank_of(percentile, ns->count) + 1 >= LEAST_TAIL_PASSES;
}

static bool is_above(const struct series *ns, int64_t least_ns, double times_median)
{
	return (double)least_ns >=
	       times_median * (double)MAX(ns->percentiles[AT_MEDIAN], 0) + TSC_GRAIN_NS;
}

bool is_a_tail(const struct series *ns, int64_t least_ns)
{
	return is_above(ns, least_ns, SMALLEST_TAIL);
}

static struct tail_start start_at(const struct series *ns, size_t at)
{
	return (struct tail_start){ percentiles[at], ns->percentiles[at] };
}

/* Slow passes that are rarer than one in a thousand are a tail too. */
struct tail_start choose_tail(const struct series *ns, percentile_t asked)
{
	size_t at = AT_P99_9;

	if (asked)
		return (struct tail_start){ asked, ns->percentiles[AT_ASKED] };
	while (at > AT_P90 && !has_enough_passes(ns, percentiles[at]))
		at--;
	if (is_a_tail(ns, ns->percentiles[at]))
		return start_at(ns, at);
	for (size_t far = AT_P99_9 + 1; far < AT_ASKED && has_enough_passes(ns, percentiles[far]);
	     far++)
		if (is_above(ns, ns->percentiles[far],
			     far == AT_P99_9 + 1 ? SMALLEST_TAIL : SMALLEST_FAR_TAIL))
			return start_at(ns, far);
	return start_at(ns, at);
}

struct tail_start kept_tail(const struct summary *all)
{
	double share = (double)all->slow / (double)MAX(all->series->count, 1);

	return (struct tail_start){ MIN(MAX(PERCENTILE(100 * (1 - share)), 1), PERCENTILE(100) - 1),
				    all->region->slower_than_ns + 1 };
}

struct tail_start tail_with_followers(const struct series *ns, struct tail_start tail)
{
	int64_t median = ns->percentiles[AT_MEDIAN];

	for (size_t at = AT_P90 + 1; at < AT_ASKED && percentiles[at] < tail.percentile; at++)
		if (is_above(ns, ns->percentiles[at], SMALLEST_FAR_TAIL) &&
		    ns->percentiles[at] - median >= (tail.ns - median) / 2)
			return start_at(ns, at);
	return tail;
}

struct tail_start wider_tail(const struct series *ns, struct tail_start tail)
{
	for (size_t at = AT_P90 + 1; at < AT_ASKED && percentiles[at] < tail.percentile; at++)
		if (is_above(ns, ns->percentiles[at], SMALLEST_FAR_TAIL))
			return start_at(ns, at);
	return (struct tail_start){ 0 };
}

struct tail_start narrower_tail(const struct series *ns, struct tail_start tail)
{
	int64_t median = ns->percentiles[AT_MEDIAN];

	for (size_t at = AT_P99_9; at < AT_ASKED && has_enough_passes(ns, percentiles[at]); at++)
		if ((double)(ns->percentiles[at] - median) >=
		    FAR_SLOWER * (double)(tail.ns - median))
			return start_at(ns, at);
	return (struct tail_start){ 0 };
}
