/* SPDX-License-Identifier: MIT */
/* Metrics: formulas over events, built in or from perf's tables. */
#ifndef METRICS_METRIC_H
#define METRICS_METRIC_H

#include "common/events/event.h"
#include "common/metrics/expr.h"

enum { METRICS_MAX = 512 };

struct metric {
	char name[EVENT_NAME_SIZE];
	const char *description, *unit; /* they last as long as the catalog */
	double scale; /* for display: 100 for a share, whose unit is "%" */
	unsigned int level; /* in the top-down tree, or 0 */
	unsigned int modes; /* that all its inputs must count in; 0 for any one */
	bool assumes_idle_sibling;

	struct expr expr;
	int root;
	struct event_list inputs;
	struct rawpmu_error missing; /* why this CPU can never give it; .code is 0 if it can */
};

struct metric_list {
	struct metric *metrics;
	size_t count;
};

/* What was measured. NaN is a count that is not known. */
struct readings {
	const struct event *events;
	const double *counts;
	size_t count;
	double seconds, ticks;
};

/* builtin.c */
/* Whether or not this CPU has the events. Returns false past the last. */
bool builtin_metric_at(const struct cpu *cpu, size_t index, struct table_metric *metric);
bool is_builtin_metric(const char *name);
/* Case, hyphens and underscores make no difference. */
bool same_metric_name(const char *a, const char *b);
bool metric_lookup(struct catalog *catalog, const char *name, bool table_first,
		   struct table_metric *metric);
/* The ordinary events that stand in for a field of PERF_METRICS, or NULL. */
const char *topdown_formula(const struct cpu *cpu, const char *name);

/* bind.c. A missing input is no failure: see metric.missing. Free the metric either way. */
int metric_compile(struct catalog *catalog, const struct table_metric *source, unsigned int modes,
		   struct metric *metric, struct rawpmu_error *error);
void metric_free(struct metric *metric);

/* evaluate.c */
/* Finds each input among @events, all at one privilege level. */
int metric_match(const struct metric *metric, const struct event *events, size_t count,
		 int *positions, struct rawpmu_error *error);
double metric_evaluate(const struct metric *metric, const struct readings *readings,
		       struct rawpmu_error *error);

/* select.c */
/* Names and groups, each with optional modes. */
int metric_list_parse(struct catalog *catalog, const char *text, struct metric_list *list,
		      struct rawpmu_error *error);
/* The built-in metrics that these events are enough for. */
int metric_list_implied(struct catalog *catalog, const struct event *events, size_t count,
			struct metric_list *list, struct rawpmu_error *error);
int metric_list_add_inputs(const struct metric_list *list, unsigned int default_modes,
			   struct event_list *events, struct rawpmu_error *error);
/* A name, or else a formula. */
int metric_from_text(struct catalog *catalog, const char *text, struct metric *metric,
		     struct rawpmu_error *error);
/* Adds a line to @notes if a metric's value rests on an assumption about this CPU. */
void add_metric_caveats(const struct metric_list *list, struct buffer *notes);
/* Deprecated: use add_metric_caveats(). */
void note_metric_caveats(const struct metric_list *list, char *notes, size_t size);
void metric_list_free(struct metric_list *list);

#endif
