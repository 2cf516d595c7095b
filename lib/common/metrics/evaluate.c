// SPDX-License-Identifier: MIT
#include "common/metrics/evaluate.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <math.h>
#include <stdlib.h>

static bool match_in_modes(const struct metric *metric, const struct event *events, size_t count,
			   unsigned int modes, int *positions)
{
	for (size_t i = 0; i < metric->inputs.count; i++) {
		struct event input = metric->inputs.events[i];

		input.modes = input.system ? input.modes : modes;
		positions[i] = event_find_same(events, count, &input, false);
		if (positions[i] < 0)
			return false;
	}
	return true;
}

int metric_match(const struct metric *metric, const struct event *events, size_t count,
		 int *positions, struct rawpmu_error *error)
{
	static const unsigned int levels[] = { MODE_USER, MODE_USER | MODE_KERNEL, MODE_KERNEL };
	SCOPED_BUFFER(absent);

	if (metric->missing.code)
		return fail(error, metric->missing.code, "%s", metric->missing.text);
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if ((!metric->modes || metric->modes == levels[i]) &&
		    match_in_modes(metric, events, count, levels[i], positions))
			return 0;
	for (size_t i = 0; i < metric->inputs.count; i++)
		if (event_find_same(events, count, &metric->inputs.events[i], true) < 0)
			buffer_add_item(&absent, metric->inputs.events[i].name);
	if (*buffer_text(&absent))
		return fail(error, ENODATA, "not counted: %s", buffer_text(&absent));
	if (metric->modes)
		return fail(error, ENODATA,
			    "its inputs were not all counted at the privilege level :%s",
			    modes_name(metric->modes));
	return fail(error, ENODATA, "its inputs were counted at different privilege levels");
}

struct evaluation {
	const struct metric *metric;
	const struct readings *readings;
	int positions[EVENTS_MAX];
	struct {
		double value;
		bool known;
	} *memo; /* for each node, since formulas share subtrees */
	struct rawpmu_error reason; /* why the first NaN arose */
};

/* Returns @value. If it is the first NaN, @what and @why together become the reason. */
static double explain_nan(struct evaluation *e, double value, const char *what, const char *why)
{
	if (isnan(value) && !e->reason.code)
		set_error(&e->reason, *what ? ENODATA : EDOM, "%s%s", what, why);
	return value;
}

static double value_of(struct evaluation *e, int at);

static double compute(struct evaluation *e, const struct node *node)
{
	const int *operands = node->operands;
	double a;

	switch (node->kind) {
	case NODE_NUMBER:
		return node->number;
	case NODE_INPUT:
		return explain_nan(e, e->readings->counts[e->positions[operands[0]]],
				   e->metric->inputs.events[operands[0]].name, " has no count");
	case NODE_SECONDS:
		return explain_nan(e, e->readings->seconds, "the elapsed time",
				   " is not among the counts");
	case NODE_TICKS:
		return explain_nan(e, e->readings->ticks, "the TSC", " is not among the counts");
	case NODE_IF:
		a = value_of(e, operands[1]);
		return isnan(a) ? a : value_of(e, operands[a != 0 ? 0 : 2]);
	default:
		a = value_of(e, operands[0]);
		return expr_apply(node->kind, a, operands[1] < 0 ? 0 : value_of(e, operands[1]));
	}
}

static double value_of(struct evaluation *e, int at)
{
	if (!e->memo[at].known)
		e->memo[at].value = explain_nan(e, compute(e, &e->metric->expr.nodes[at]), "",
						"it divides by zero");
	e->memo[at].known = true;
	return e->memo[at].value;
}

double metric_evaluate(const struct metric *metric, const struct readings *readings,
		       struct rawpmu_error *error)
{
	struct evaluation e = { .metric = metric, .readings = readings };
	double value;

	if (metric_match(metric, readings->events, readings->count, e.positions, error))
		return NAN;
	e.memo = calloc(metric->expr.count, sizeof(*e.memo));
	if (!e.memo) {
		set_error(error, ENOMEM, "out of memory");
		return NAN;
	}
	value = value_of(&e, metric->root);
	free(e.memo);
	if (isinf(value))
		set_error(&e.reason, ERANGE, "it overflows");
	if (isfinite(value))
		return value;
	if (error)
		*error = e.reason;
	return NAN;
}
