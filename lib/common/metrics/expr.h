/* SPDX-License-Identifier: MIT */
/* Parses perf's metric formulas into trees. metric_compile() then binds the names in them. */
#ifndef COMMON_METRICS_EXPR_H
#define COMMON_METRICS_EXPR_H

#include "common/support/base.h"

enum { EXPR_MAX_BYTES = 16 << 10, EXPR_MAX_NESTING = 64, EXPR_MAX_HEIGHT = 256 };
enum { EXPR_MAX_NODES = 1 << 16 };

/* Besides these, a binary operator's kind is its character: + - * / % < > & | ^ */
enum node_kind {
	NODE_NUMBER = 1,
	NODE_NAME,
	NODE_HAS_EVENT,
	NODE_SOURCE_COUNT,
	NODE_MIN,
	NODE_MAX,
	NODE_IF, /* "a if b else c", with the operands in that order */
	NODE_NEGATE,
	/* Binding turns names into these: */
	NODE_INPUT,
	NODE_SECONDS,
	NODE_TICKS,
	NODE_MISSING,
};

struct node {
	int kind;
	int operands[3]; /* indices of nodes, or -1; for NODE_INPUT, the first is the input's */
	int height;
	double number;
	char *name;
};

struct expr {
	struct node *nodes;
	size_t count;
};

/* Adds @node and returns its index, or a negative errno value. */
int expr_add(struct expr *expr, struct node node, struct rawpmu_error *error);
/* Adds the nodes of the formula @text. Returns its root's index, or a negative errno value. */
int expr_parse(struct expr *expr, const char *text, struct rawpmu_error *error);
void expr_free(struct expr *expr);
/* Applies an operator to values. The result is NaN if either is, or for a division by zero. */
double expr_apply(int kind, double a, double b);

#endif
