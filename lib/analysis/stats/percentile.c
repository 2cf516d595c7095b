// SPDX-License-Identifier: MIT
#include "analysis/stats/percentile.h"
#include "common/support/text.h"

#include <stdio.h>
#include <string.h>

enum { MILLION = 1000000 };

uint64_t rank_of(percentile_t percentile, uint64_t count)
{
	uint64_t rank = (uint64_t)(((unsigned __int128)count * percentile + MILLION - 1) / MILLION);

	return MAX(rank, 1);
}

bool parse_percentile(const char *text, percentile_t *percentile)
{
	const char *digits = text + (lower(*text) == 'p'), *end;
	double percent = parse_double(digits, &end);

	if (same_name(text, "min") || same_name(text, "max") || same_name(text, "median")) {
		*percentile = same_name(text, "min") ? 0 :
			      same_name(text, "max") ? MILLION :
						       MILLION / 2;
		return true;
	}
	if (!*digits || digits[strspn(digits, "0123456789.")] || *end || percent > 100)
		return false;
	*percentile = PERCENTILE(percent);
	return true;
}

struct percentile_name percentile_name(percentile_t percentile)
{
	struct percentile_name name;

	if (percentile % MILLION)
		snprintf(name.text, sizeof(name.text), "p%g", percentile / 1e4);
	else
		snprintf(name.text, sizeof(name.text), "%s", percentile ? "max" : "min");
	return name;
}
