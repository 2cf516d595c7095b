// SPDX-License-Identifier: MIT
/*
 *	either:	both { ("||" | "or") both }
 *	both:	factor { ("&&" | "and") factor }
 *	factor:	("!" | "not") factor  |  "(" either ")"  |  term relation term
 *	term:	name  |  "name"  |  number [unit]  |  'character'
 */
#include "analysis/query/condition.h"
#include "common/support/text.h"
#include "common/support/time_unit.h"

#include <math.h>
#include <string.h>

struct parser {
	const char *at;
	struct condition *condition;
	char *free_names;
	unsigned int depth;
	struct rawpmu_error *error;
};

static int expected(const struct parser *p, const char *what)
{
	if (!*p->at)
		return fail(p->error, EINVAL, "%s is missing at the end", what);
	return fail(p->error, EINVAL, "expected %s at '%.24s'", what, p->at);
}

/* There is no arithmetic, so a name can hold all that events and stages usually have. */
static bool is_name_character(const char *at)
{
	return is_word_character(*at) || (*at && strchr(".:-", *at)) ||
	       ((unsigned char)*at >= 0x80 && skip_space(at) == at);
}

static bool accept(struct parser *p, const char *token)
{
	size_t length = strlen(token);

	p->at = skip_space(p->at);
	if (!has_prefix(p->at, token) ||
	    (is_word_character(*token) && is_name_character(p->at + length)))
		return false;
	p->at = skip_space(p->at + length);
	return true;
}

static void emit(struct parser *p, enum operation operation)
{
	p->condition->operations[p->condition->operation_count++] = operation;
}

static const char *keep_name(struct parser *p, const char *name, size_t length)
{
	char *copy = memcpy(p->free_names, name, length);

	copy[length] = 0;
	p->free_names += length + 1;
	return copy;
}

static void parse_unit(struct parser *p, struct term *term)
{
	const char *end;
	double ns = parse_time_unit(skip_space(p->at), &end);

	if (!ns || is_name_character(end))
		return;
	/* Without the rounding, 1.001us would be a little under 1001 ns. */
	term->number = roundl(term->number * ns * 1e3L) / 1e3L;
	term->has_unit = true;
	p->at = end;
}

static int parse_number(struct parser *p, struct term *term)
{
	const char *digits = p->at + (*p->at == '-' || *p->at == '+'), *end = digits;
	bool hexadecimal = has_prefix(digits, "0x");
	char whole[24] = "";
	uint64_t value;

	end += hexadecimal ? 2 + strspn(digits + 2, "0123456789abcdefABCDEF") :
			     strspn(digits, "0123456789");
	if (!hexadecimal && (*end == '.' || lower(*end) == 'e')) {
		term->number = parse_double(digits, &end);
	} else {
		if (end - digits < (long)sizeof(whole))
			memcpy(whole, digits, end - digits);
		if (!parse_unsigned(whole, 0, &value))
			return expected(p, "a number of at most 64 bits");
		term->number = value;
	}
	term->number *= *p->at == '-' ? -1 : 1;
	p->at = end;
	parse_unit(p, term);
	return is_name_character(p->at) ? expected(p, "ns, us, ms, s or no unit") : 0;
}

static int parse_term(struct parser *p, struct term *term)
{
	const char *start = p->at = skip_space(p->at), *end = start;
	const char *digits = start + (*start == '-' || *start == '+');

	if (is_digit(digits[*digits == '.']))
		return parse_number(p, term);
	if (*start == '\'') {
		if (!start[1] || start[2] != '\'')
			return expected(p, "one character between single quotes");
		term->number = (unsigned char)start[1];
		p->at += 3;
		return 0;
	}
	if (*start == '"') {
		end = strchr(++start, '"');
		if (!end)
			return fail(p->error, EINVAL, "a name lacks its closing quote");
		p->at = end + 1;
	} else {
		while (is_name_character(end))
			end++;
		p->at = end;
	}
	if (end == start)
		return expected(p, "a name or a number");
	term->name = keep_name(p, start, end - start);
	return *p->at == '[' ? fail(p->error, EINVAL, "name those bits first, with --field") : 0;
}

static int parse_test(struct parser *p)
{
	static const struct {
		const char *token;
		unsigned int relations;
	} signs[] = { { "==", EQUAL },	       { "!=", BELOW | ABOVE }, { "<=", BELOW | EQUAL },
		      { ">=", ABOVE | EQUAL }, { "<", BELOW },		{ ">", ABOVE },
		      { "=", EQUAL } };
	struct test *test = &p->condition->tests[p->condition->test_count];
	int result;

	if (p->condition->test_count == MAX_COMPARISONS)
		return fail(p->error, E2BIG, "it has more than the limit of %d comparisons",
			    MAX_COMPARISONS);
	result = parse_term(p, &test->sides[0]);
	for (size_t i = 0; i < ARRAY_SIZE(signs) && !result && !test->relations; i++)
		test->relations = accept(p, signs[i].token) ? signs[i].relations : 0;
	if (!result)
		result = test->relations ? parse_term(p, &test->sides[1]) :
					   expected(p, "==, !=, <, <=, > or >=");
	if (!result && !test->sides[0].name && !test->sides[1].name)
		return fail(
			p->error, EINVAL,
			"a comparison needs a name; one that starts with a digit goes in double quotes");
	p->condition->test_count++;
	emit(p, OP_TEST);
	return result;
}

static int parse_list(struct parser *p, enum operation joint);

static int parse_factor(struct parser *p)
{
	bool negated = accept(p, "!") || accept(p, "not");
	int result;

	if (!negated && !accept(p, "("))
		return parse_test(p);
	if (++p->depth > CONDITION_MAX_DEPTH)
		return fail(p->error, E2BIG, "it is nested more deeply than the limit of %d",
			    CONDITION_MAX_DEPTH);
	result = negated ? parse_factor(p) : parse_list(p, OP_OR);
	p->depth--;
	if (negated)
		emit(p, OP_NOT);
	return result || negated || accept(p, ")") ? result : expected(p, "')'");
}

static int parse_list(struct parser *p, enum operation joint)
{
	for (bool first = true;; first = false) {
		int result = joint == OP_OR ? parse_list(p, OP_AND) : parse_factor(p);

		if (result)
			return result;
		if (!first)
			emit(p, joint);
		if (!accept(p, joint == OP_OR ? "||" : "&&") &&
		    !accept(p, joint == OP_OR ? "or" : "and"))
			return 0;
	}
}

int condition_parse(const char *text, struct condition *condition, struct rawpmu_error *error)
{
	struct parser p = { text, condition, condition->names, .error = error };
	int result;

	memset(condition, 0, sizeof(*condition));
	if (strlen(text) >= CONDITION_MAX_BYTES)
		return fail(error, E2BIG, "it is longer than the limit of %d bytes",
			    CONDITION_MAX_BYTES - 1);
	result = parse_list(&p, OP_OR);
	return result || !*p.at ? result : expected(&p, "&& or ||");
}
