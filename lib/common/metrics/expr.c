// SPDX-License-Identifier: MIT
#include "common/metrics/expr.h"
#include "common/events/event.h"
#include "common/events/generic.h"
#include "common/metrics/builtin.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

struct parser {
	struct expr *expr;
	const char *text, *at;
	int nesting;
	struct rawpmu_error *error;
};

/* The binary operators from the lowest precedence to the highest, as in perf. */
static const char *const operators[] = { "|", "^", "&", "<>", "+-", "*/%" };

static const struct {
	const char *name;
	int kind, arguments;
} functions[] = {
	{ "min", NODE_MIN, 2 },
	{ "max", NODE_MAX, 2 },
	{ "d_ratio", '/', 2 },
	{ "has_event", NODE_HAS_EVENT, 1 },
	{ "source_count", NODE_SOURCE_COUNT, 1 },
};

int expr_add(struct expr *expr, struct node node, struct rawpmu_error *error)
{
	if (expr->count == EXPR_MAX_NODES)
		return fail(error, E2BIG, "the formula has more than %d terms", EXPR_MAX_NODES);
	return array_push(expr->nodes, expr->count, node) ? (int)expr->count - 1 :
							    out_of_memory(error);
}

void expr_free(struct expr *expr)
{
	for (size_t i = 0; i < expr->count; i++)
		free(expr->nodes[i].name);
	free(expr->nodes);
	*expr = (struct expr){ 0 };
}

double expr_apply(int kind, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (kind) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b != 0 ? a / b : NAN;
	case '%':
		return fabs(a) < 0x1p63 && fabs(b) < 0x1p63 && (int64_t)b ?
			       (double)((int64_t)a % (int64_t)b) :
			       NAN;
	case '<':
		return a < b;
	case '>':
		return a > b;
	case '&':
		return a != 0 && b != 0;
	case '|':
		return a != 0 || b != 0;
	case '^':
		return (a != 0) != (b != 0);
	case NODE_MIN:
		return MIN(a, b);
	case NODE_MAX:
		return MAX(a, b);
	default:
		return -a;
	}
}

static int fail_expecting(struct parser *p, const char *what)
{
	if (!*p->at)
		return fail(p->error, EINVAL, "the formula ends where %s should be", what);
	return fail(p->error, EINVAL, "expected %s at character %td of the formula, at '%.20s'",
		    what, p->at - p->text + 1, p->at);
}

static int add_node(struct parser *p, int kind, int a, int b, int c)
{
	struct node node = { .kind = kind, .operands = { a, b, c } };

	for (int i = 0; i < 3; i++)
		if (node.operands[i] >= 0)
			node.height = MAX(node.height, p->expr->nodes[node.operands[i]].height + 1);
	if (node.height > EXPR_MAX_HEIGHT)
		return fail(p->error, E2BIG,
			    "the formula chains more than the limit of %d operators",
			    EXPR_MAX_HEIGHT);
	return expr_add(p->expr, node, p->error);
}

/* Moves past @token if it comes next, and is not just the start of a longer name. */
static bool accept_token(struct parser *p, const char *token)
{
	size_t length = strlen(token);

	p->at = skip_space(p->at);
	if (strncmp(p->at, token, length) != 0 ||
	    (is_word_character(*token) &&
	     (is_word_character(p->at[length]) || p->at[length] == '.')))
		return false;
	p->at += length;
	return true;
}

static bool is_name_character(char c)
{
	return is_word_character(c) || (c && strchr(".:@#?=", c));
}

/*
 * Returns the length of the longest generic event or built-in metric named at @at, or 0. Hyphens
 * in these are not minus signs, so users need not escape them as they must in perf.
 */
static size_t known_name_length(const char *at)
{
	char name[64];
	size_t known = 0;

	for (size_t i = 0; i < sizeof(name) - 1 && (is_word_character(at[i]) || at[i] == '-');
	     i++) {
		name[i] = at[i];
		name[i + 1] = 0;
		if (!is_word_character(at[i + 1]) &&
		    (generic_canonical(name) || is_builtin_metric(name)))
			known = i + 1;
	}
	return known;
}

/* Stores a name as an event list would spell it: cpu@a\,b\=1@ becomes cpu/a,b=1/. */
static int parse_name(struct parser *p)
{
	const char *plain_until = p->at + known_name_length(p->at);
	char name[EVENT_NAME_SIZE];
	size_t length = 0;
	int node;

	while (p->at < plain_until || is_name_character(*p->at) || (*p->at == '\\' && p->at[1])) {
		if (length == sizeof(name) - 1)
			return fail(p->error, E2BIG,
				    "a name is longer than the limit of %zu characters", length);
		p->at += *p->at == '\\';
		name[length++] = (char)(*p->at == '@' ? '/' : *p->at);
		p->at++;
	}
	if (!length)
		return fail_expecting(p, "a number, a name or (");
	node = add_node(p, NODE_NAME, -1, -1, -1);
	if (node >= 0 && !(p->expr->nodes[node].name = strndup(name, length)))
		return out_of_memory(p->error);
	return node;
}

static int parse_conditional(struct parser *p);

static int parse_call(struct parser *p, int kind, int arguments)
{
	int a = parse_conditional(p), b = -1;

	if (a >= 0 && arguments == 2) {
		b = accept_token(p, ",") ? parse_conditional(p) : fail_expecting(p, "a comma");
		a = b < 0 ? b : a;
	}
	if (a < 0)
		return a;
	return accept_token(p, ")") ? add_node(p, kind, a, b, -1) : fail_expecting(p, ")");
}

static int parse_operand(struct parser *p)
{
	const char *start = p->at = skip_space(p->at), *end;
	bool negated = false;
	int node;

	while (accept_token(p, "-"))
		negated = !negated;
	if (p->at != start) {
		node = parse_operand(p);
		return node < 0 || !negated ? node : add_node(p, NODE_NEGATE, node, -1, -1);
	}
	if (accept_token(p, "(")) {
		node = parse_conditional(p);
		return node < 0 || accept_token(p, ")") ? node : fail_expecting(p, ")");
	}
	if (is_digit(*start) || *start == '.') {
		double number = parse_double(start, &end);

		if (end != start && !is_name_character(*end)) {
			p->at = end;
			return expr_add(
				p->expr,
				(struct node){ NODE_NUMBER, { -1, -1, -1 }, .number = number },
				p->error);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++, p->at = start)
		if (accept_token(p, functions[i].name) && accept_token(p, "("))
			return parse_call(p, functions[i].kind, functions[i].arguments);
	return parse_name(p);
}

static int parse_binary(struct parser *p, size_t level)
{
	int left;

	if (level == ARRAY_SIZE(operators))
		return parse_operand(p);
	left = parse_binary(p, level + 1);
	while (left >= 0 && *(p->at = skip_space(p->at)) && strchr(operators[level], *p->at)) {
		int kind = (unsigned char)*p->at++, right = parse_binary(p, level + 1);

		left = right < 0 ? right : add_node(p, kind, left, right, -1);
	}
	return left;
}

static int parse_conditional(struct parser *p)
{
	int node, condition, other;

	if (p->nesting++ > EXPR_MAX_NESTING)
		return fail(p->error, E2BIG, "the formula nests deeper than the limit of %d",
			    EXPR_MAX_NESTING);
	node = parse_binary(p, 0);
	if (node >= 0 && accept_token(p, "if")) {
		condition = parse_binary(p, 0);
		if (condition < 0)
			return condition;
		other = accept_token(p, "else") ? parse_conditional(p) : fail_expecting(p, "else");
		node = other < 0 ? other : add_node(p, NODE_IF, node, condition, other);
	}
	p->nesting--;
	return node;
}

int expr_parse(struct expr *expr, const char *text, struct rawpmu_error *error)
{
	struct parser p = { .expr = expr, .text = text, .at = text, .error = error };
	int root;

	if (strnlen(text, EXPR_MAX_BYTES + 1) > EXPR_MAX_BYTES)
		return fail(error, E2BIG, "the formula is longer than the limit of %d bytes",
			    EXPR_MAX_BYTES);
	root = parse_conditional(&p);
	p.at = skip_space(p.at);
	return root >= 0 && *p.at ? fail_expecting(&p, "an operator") : root;
}
