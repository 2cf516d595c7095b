/* SPDX-License-Identifier: MIT */
/* The syntax of perf's metric expressions. Names mean nothing yet; see bind.c. */
#ifndef METRICS_EXPR_H
#define METRICS_EXPR_H

#include "common/support/base.h"

enum { EXPR_MAX_BYTES = 16 << 10, EXPR_MAX_NESTING = 64, EXPR_MAX_HEIGHT = 256 };
enum { EXPR_MAX_NODES = 1 << 16 };

/* A binary operator is its own character: + - * / % < > & | ^ */
enum node_kind {
	NODE_NUMBER = 1,
	NODE_NAME,
	NODE_HAS_EVENT,
	NODE_MIN,
	NODE_MAX,
	NODE_IF, /* the operands are the value, the condition and the other value */
	NODE_NEGATE,
	/* Only after binding: */
	NODE_INPUT,
	NODE_SECONDS,
	NODE_TICKS,
	NODE_MISSING,
};

struct node {
	int kind;
	int operands[3]; /* -1 if unused; NODE_INPUT keeps its input's number in the first */
	int height;
	double number;
	char *name;
};

struct expr {
	struct node *nodes;
	size_t count;
};

/* These return the number of a node. */
int expr_add(struct expr *expr, struct node node, struct rawpmu_error *error);
int expr_parse(struct expr *expr, const char *text, struct rawpmu_error *error);
void expr_free(struct expr *expr);
/* NaN for a division by zero. */
double expr_apply(int kind, double a, double b);

#endif
