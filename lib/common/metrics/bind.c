// SPDX-License-Identifier: MIT
/*
 * Binds each name in a formula to an event, a constant or another metric. A constant condition is
 * evaluated here, so that the events of the branch not taken need no counter.
 */
#include "common/metrics/metric.h"
#include "common/events/generic.h"
#include "common/events/spec.h"
#include "common/metrics/builtin.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

enum { MAX_DEPTH = 2 * EXPR_MAX_HEIGHT, MAX_REFERENCES = 1024, BEING_BOUND = -1 };

/* A formula that has been bound. Metrics refer to each other often, so each is bound only once. */
struct reference {
	const char *formula;
	int node;
};

struct binder {
	struct catalog *catalog;
	struct metric *metric;
	struct reference *references;
	size_t reference_count;
	bool from_table; /* the formula is a table's, so its names prefer the table's metrics */
	unsigned int typed_modes; /* the modes that inputs name explicitly, as in cycles:k; or 0 */
	int depth;
	struct rawpmu_error *error;
};

static int bind_node(struct binder *b, int at);

static int add_leaf(struct binder *b, int kind, double number, int input)
{
	return expr_add(&b->metric->expr,
			(struct node){ kind, { input, -1, -1 }, .number = number }, b->error);
}

/* Adds a node that has no value. The first such reason is kept for the whole metric. */
static int add_missing(struct binder *b, const struct rawpmu_error *reason)
{
	if (!b->metric->missing.code)
		b->metric->missing = *reason;
	return add_leaf(b, NODE_MISSING, NAN, -1);
}

static int add_missing_because(struct binder *b, const char *name, const char *why)
{
	struct rawpmu_error reason;

	set_error(&reason, EOPNOTSUPP, "%s %s", name, why);
	return add_missing(b, &reason);
}

static int bind_formula(struct binder *b, const char *name, const char *formula)
{
	size_t slot = b->reference_count;
	int node;

	for (size_t i = 0; i < b->reference_count; i++)
		if (b->references[i].formula == formula)
			return b->references[i].node != BEING_BOUND ?
				       b->references[i].node :
				       fail(b->error, ELOOP, "%s is defined in terms of itself",
					    name);
	if (slot == MAX_REFERENCES)
		return fail(b->error, E2BIG, "it refers to more than %d metrics", MAX_REFERENCES);
	if (!array_push(b->references, b->reference_count,
			((struct reference){ formula, BEING_BOUND })))
		return out_of_memory(b->error);
	node = expr_parse(&b->metric->expr, formula, b->error);
	if (node >= 0)
		node = bind_node(b, node);
	b->references[slot].node = node;
	return node;
}

static int bind_literal(struct binder *b, const char *name)
{
	const struct cpu *cpu = &b->catalog->cpu;
	struct rawpmu_error reason;
	double value;

	if (same_name(name, "#smt_on")) {
		/*
		 * Up to Skylake, the formulas for SMT need the AnyThread bit, which is refused.
		 * Those for no SMT are used instead, and are right while the sibling is idle.
		 */
		bool needs_any_thread = cpu_is(cpu, FROM(HASWELL, SKYLAKE));

		b->metric->assumes_idle_sibling |= cpu->smt && needs_any_thread;
		return add_leaf(b, NODE_NUMBER, cpu->smt && !needs_any_thread, -1);
	}
	if (same_name(name, NO_EVENTS))
		return add_missing_because(b, uarch_name(cpu->uarch), "has no events for it");
	if (same_name(name, "#core_wide"))
		return add_leaf(b, NODE_NUMBER, 1, -1);
	if (same_name(name, "#has_pmem"))
		return add_leaf(b, NODE_NUMBER, 0, -1);
	if (!b->catalog->extension)
		return add_missing_because(b, name,
					   "describes the whole system, and rawpmu counts one CPU");
	if (b->catalog->extension->constant(b->catalog, name, &value, &reason))
		return add_missing(b, &reason);
	return add_leaf(b, NODE_NUMBER, value, -1);
}

static int bind_event(struct binder *b, const char *name)
{
	struct event_list *inputs = &b->metric->inputs;
	struct rawpmu_error reason;
	struct event event, as_kernel;
	const char *suffix =
		strrchr(name, name[strlen(name) - 1] == 'R' && strchr(name, '/') ? '/' : ':');
	int input;

	if (suffix && !strcmp(suffix + 1, "R"))
		return add_missing_because(b, name, "is a retirement latency, which needs PEBS");
	if (event_parse(b->catalog, name, MODE_USER, &event, &reason))
		return add_missing(b, &reason);
	/* The name gives its own modes if a different default leaves them unchanged. */
	if (!event.system && strpbrk(name, ":/") &&
	    !event_parse(b->catalog, name, MODE_KERNEL, &as_kernel, NULL) &&
	    as_kernel.modes == event.modes) {
		if (b->typed_modes && b->typed_modes != event.modes)
			return add_missing_because(b, name, "would mix privilege levels");
		b->typed_modes = event.modes;
	} else if (!event.system) {
		event.modes = 0;
	}
	if (same_name(event.name, event.native))
		copy_text(event.name, sizeof(event.name), event.native);
	input = event_find_same(inputs->events, inputs->count, &event, false);
	if (input < 0) {
		int result = event_list_add(inputs, &event, b->error);

		if (result)
			return result;
		input = (int)inputs->count - 1;
	}
	return add_leaf(b, NODE_INPUT, 0, input);
}

/* With the extension, the kernel counts the TSC, though not for one type of core alone. */
static int bind_ticks(struct binder *b)
{
	struct event event;

	if (b->catalog->cpu.hybrid || event_parse(b->catalog, "msr/tsc/", MODE_USER, &event, NULL))
		return add_leaf(b, NODE_TICKS, 0, -1);
	return bind_event(b, "msr/tsc/");
}

static int bind_name(struct binder *b, const char *name)
{
	const char *formula = topdown_formula(&b->catalog->cpu, name);
	struct table_metric other;

	if (*name == '#')
		return bind_literal(b, name);
	if (same_name(name, "duration_time"))
		return add_leaf(b, NODE_SECONDS, 0, -1);
	if (same_name(name, "tsc") || has_prefix(name, "msr/tsc/") || has_prefix(name, "msr/tsc,"))
		return bind_ticks(b);
	if (!formula && !generic_canonical(name) &&
	    metric_lookup(b->catalog, name, b->from_table, &other))
		formula = other.formula;
	return formula ? bind_formula(b, name, formula) : bind_event(b, name);
}

static const struct node *node_at(const struct binder *b, int at)
{
	return &b->metric->expr.nodes[at];
}

/* Binds an operator's operands, and folds it to a number if they are all numbers. */
static int bind_operator(struct binder *b, struct node node)
{
	static const int order[] = { 1, 0, 2 }; /* for NODE_IF: the condition first */
	bool constant = true;

	node.height = 0;
	for (int n = 0; n < 3; n++) {
		int i = node.kind == NODE_IF ? order[n] : n, bound;

		if (node.operands[i] < 0)
			continue;
		bound = node.operands[i] = bind_node(b, node.operands[i]);
		if (bound < 0)
			return bound;
		constant &= node_at(b, bound)->kind == NODE_NUMBER;
		node.height = MAX(node.height, node_at(b, bound)->height + 1);
		if (node.kind == NODE_IF && constant && !n && !isnan(node_at(b, bound)->number))
			return bind_node(b, node.operands[node_at(b, bound)->number != 0 ? 0 : 2]);
	}
	if (!constant || node.kind == NODE_IF)
		return expr_add(&b->metric->expr, node, b->error);
	return add_leaf(b, NODE_NUMBER,
			expr_apply(node.kind, node_at(b, node.operands[0])->number,
				   node.operands[1] < 0 ? 0 : node_at(b, node.operands[1])->number),
			-1);
}

/* Binds has_event() or source_count(). */
static int bind_event_function(struct binder *b, int kind, const struct node *argument)
{
	struct rawpmu_error reason;
	struct event event;

	if (argument->kind != NODE_NAME)
		return fail(b->error, EINVAL, "%s() takes the name of an event",
			    kind == NODE_HAS_EVENT ? "has_event" : "source_count");
	if (kind == NODE_HAS_EVENT)
		return add_leaf(b, NODE_NUMBER,
				!event_parse(b->catalog, argument->name, MODE_USER, &event, NULL),
				-1);
	if (!b->catalog->extension)
		return add_missing_because(b, "source_count()", "counts uncore PMUs");
	if (event_parse(b->catalog, argument->name, MODE_USER, &event, &reason))
		return add_missing(b, &reason);
	return add_leaf(b, NODE_NUMBER, MAX(event.pmu_count, 1), -1);
}

/* Adds the bound form of a node after those of its operands, and returns its index. */
static int bind_node(struct binder *b, int at)
{
	struct node node = *node_at(b, at);
	int result;

	if (b->depth++ > MAX_DEPTH)
		return fail(b->error, E2BIG, "its formulas nest deeper than the limit of %d",
			    MAX_DEPTH);
	if (node.kind == NODE_NUMBER)
		result = add_leaf(b, NODE_NUMBER, node.number, -1);
	else if (node.kind == NODE_NAME)
		result = bind_name(b, node.name);
	else if (node.kind == NODE_HAS_EVENT || node.kind == NODE_SOURCE_COUNT)
		result = bind_event_function(b, node.kind, node_at(b, node.operands[0]));
	else
		result = bind_operator(b, node);
	b->depth--;
	return result;
}

/* perf's ScaleUnit is a factor followed by a unit, as in "100%". */
static void read_scale(struct metric *metric, const char *text)
{
	metric->scale = parse_double(text, &metric->unit);
	if (metric->unit == text || !isfinite(metric->scale))
		metric->scale = 1;
	if (*metric->unit == '%')
		metric->unit = "%";
	metric->is_amount = !strcmp(metric->unit, UNIT_BYTES);
}

/* Takes the metric's modes from the inputs that name some, unless that would mix modes. */
static void settle_modes(struct binder *b)
{
	struct metric *metric = b->metric;
	bool has_plain_input = false;

	for (size_t i = 0; i < metric->inputs.count; i++)
		has_plain_input |= !metric->inputs.events[i].modes;
	if (b->typed_modes && !metric->missing.code &&
	    (metric->modes ? metric->modes != b->typed_modes : has_plain_input))
		set_error(&metric->missing, EOPNOTSUPP,
			  "it would mix privilege levels: only some of its inputs are :%s",
			  modes_name(b->typed_modes));
	if (b->typed_modes)
		metric->modes = b->typed_modes;
}

int metric_compile(struct catalog *catalog, const struct table_metric *source, unsigned int modes,
		   struct metric *metric, struct rawpmu_error *error)
{
	struct binder b = { .catalog = catalog, .metric = metric, .error = error };

	*metric = (struct metric){ .description = source->description, .modes = modes };
	/* The name fits, because a table with a longer one is refused. */
	copy_text(metric->name, sizeof(metric->name), source->name);
	read_scale(metric, source->scale);
	for (size_t i = 0; i < catalog->table.metric_count; i++)
		b.from_table |= catalog->table.metrics[i].formula == source->formula;
	metric->root = bind_formula(&b, source->name, source->formula);
	free(b.references);
	if (metric->root < 0)
		return metric->root;
	settle_modes(&b);
	return 0;
}

void metric_free(struct metric *metric)
{
	expr_free(&metric->expr);
	event_list_free(&metric->inputs);
}
