// SPDX-License-Identifier: MIT
/* Binds a condition's names, and tests passes. parse.c has the grammar. */
#include "analysis/query/condition.h"

/* In this order, "and" is the least of two and "or" the greatest. */
enum truth { IS_FALSE, IS_UNKNOWN, IS_TRUE };

static int check_units(const struct test *test, struct rawpmu_error *error)
{
	for (int side = 0; side < 2; side++) {
		const struct term *named = &test->sides[side];

		/* A value may be a time, in nanoseconds. */
		if (named->name && test->sides[!side].has_unit && !named->operand.is_time &&
		    named->operand.kind != OPERAND_ATTACHED)
			return fail(error, EINVAL, "'%s' is not a time, so it takes no unit",
				    named->name);
	}
	return 0;
}

int condition_bind(const struct condition *parsed, const struct captured_region *region,
		   struct condition *bound, const char **missing, struct rawpmu_error *error)
{
	int result = 0;

	*bound = *parsed;
	for (struct test *test = bound->tests; test < bound->tests + bound->test_count && !result;
	     test++) {
		for (struct term *term = test->sides; term < test->sides + 2; term++) {
			*missing = term->name;
			if (term->name && !find_operand(region, term->name, &term->operand))
				return fail(error, ENOENT, "nothing is named '%s'", term->name);
		}
		result = check_units(test, error);
	}
	return result;
}

bool condition_needs_table(const struct condition *c)
{
	for (size_t i = 0; i < c->test_count; i++)
		for (int side = 0; side < 2; side++)
			if (c->tests[i].sides[side].name &&
			    needs_table(&c->tests[i].sides[side].operand))
				return true;
	return false;
}

static inline bool read_term(const struct term *term, const struct pass *pass, long double *number)
{
	int64_t value;

	*number = term->number;
	if (!term->name)
		return true;
	if (!read_operand(&term->operand, pass, &value))
		return false;
	*number = term->operand.kind == OPERAND_TAG ? (long double)(uint64_t)value :
						      (long double)value;
	return true;
}

static enum truth apply_test(const struct test *test, const struct pass *pass)
{
	long double left, right;

	if (!read_term(&test->sides[0], pass, &left) || !read_term(&test->sides[1], pass, &right))
		return IS_UNKNOWN;
	return test->relations & (left < right ? BELOW :
				  left > right ? ABOVE :
						 EQUAL) ?
		       IS_TRUE :
		       IS_FALSE;
}

/* The top of the stack is in the low two bits. The limit on nesting keeps it within 128. */
bool condition_holds(const struct condition *c, const struct pass *pass)
{
	const struct test *test = c->tests;
	unsigned __int128 stack = IS_TRUE;

	for (size_t i = 0; i < c->operation_count; i++) {
		unsigned int top = stack & 3, below = stack >> 2 & 3;

		if (c->operations[i] == OP_TEST)
			stack = stack << 2 | apply_test(test++, pass);
		else if (c->operations[i] == OP_NOT)
			stack = stack >> 2 << 2 | (IS_TRUE - top);
		else
			stack = stack >> 4 << 2 |
				(c->operations[i] == OP_AND ? MIN(top, below) : MAX(top, below));
	}
	return (stack & 3) == IS_TRUE;
}
