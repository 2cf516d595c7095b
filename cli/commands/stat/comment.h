/* SPDX-License-Identifier: MIT */
/* The ratio that stands beside an event's count. */
#ifndef CLI_COMMANDS_STAT_COMMENT_H
#define CLI_COMMANDS_STAT_COMMENT_H

#include "analysis/count/totals.h"

struct comment {
	double value; /* NaN if there is none */
	const char *unit;
};

struct comment comment_on(const struct run_totals *totals, const struct source_group *group,
			  size_t index);

#endif
