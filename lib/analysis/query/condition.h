/* SPDX-License-Identifier: MIT */
/* The language of --where: comparisons, joined by &&, || and !. */
#ifndef ANALYSIS_QUERY_CONDITION_H
#define ANALYSIS_QUERY_CONDITION_H

#include "analysis/query/operand.h"

enum { CONDITION_MAX_BYTES = 2048, MAX_COMPARISONS = 64, CONDITION_MAX_DEPTH = 16 };

/* One side of a comparison. A long double holds every 64-bit integer exactly. */
struct term {
	const char *name; /* NULL for a number. */
	long double number;
	bool has_unit;
	struct operand operand; /* What the name means in the region that it is bound to. */
};

enum relation { BELOW = 1, EQUAL = 2, ABOVE = 4 };

struct test {
	struct term sides[2];
	unsigned int relations; /* Those for which it holds. */
};

/* In postfix order. Each OP_TEST takes the next test. */
enum operation { OP_TEST, OP_NOT, OP_AND, OP_OR };

struct condition {
	struct test tests[MAX_COMPARISONS];
	size_t test_count, operation_count;
	uint8_t operations[CONDITION_MAX_BYTES];
	char names[2 * CONDITION_MAX_BYTES];
};

int condition_parse(const char *text, struct condition *condition, struct rawpmu_error *error);
/*
 * Makes @bound test the passes of @region. Its names stay in @parsed. Fails with ENOENT, and sets
 * *@missing, if the region lacks a name.
 */
int condition_bind(const struct condition *parsed, const struct captured_region *region,
		   struct condition *bound, const char **missing, struct rawpmu_error *error);
bool condition_needs_table(const struct condition *bound);
/* As in SQL, a comparison with something unknown is neither true nor false. */
bool condition_holds(const struct condition *bound, const struct pass *pass);

#endif
