/* SPDX-License-Identifier: MIT */
#ifndef CLI_DIFF_DIFF_H
#define CLI_DIFF_DIFF_H

#include "view/captures.h"
#include "analysis/diff/compare.h"

enum { OLD, NEW, SIDES, MOST_GATES = 256 };

/* A statistic on both sides. It is a gate if it has a rule. */
struct comparison {
	const char *rule;
	char *subject; /* "REGION[.STAGE].QUANTITY", as typed */
	struct limit limit;

	const struct captured_region *regions[SIDES];
	struct statistic statistics[SIDES];
	struct estimate estimates[SIDES];
	enum outcome outcome;
	char *reason; /* why it could not be measured, or is inconclusive */
};

/* gate.c */
struct comparison gate_parse(const char *rule);
/* Sets the regions and the statistics, or else the reason. */
void gate_resolve(struct comparison *gate, const struct capture captures[SIDES]);
/* Finds what .regions[OLD] and .statistics[OLD] mean in the new capture. */
void find_counterpart(struct comparison *comparison, const struct capture *new);

/* output.c */
struct long_text comparison_title(const struct comparison *comparison);
void print_comparisons(const struct comparison *comparisons, size_t count);
void json_comparisons(const struct comparison *comparisons, size_t count, const char *warnings,
		      enum outcome overall);
void write_junit(FILE *out, const struct comparison *comparisons, size_t count);

#endif
