/* SPDX-License-Identifier: MIT */
/* The metrics that have one name on every CPU, and the lookup of any metric's formula. */
#ifndef COMMON_METRICS_BUILTIN_H
#define COMMON_METRICS_BUILTIN_H

#include "common/events/catalog.h"

/* In a formula, this stands for events that the CPU does not have. */
#define NO_EVENTS "#no_events"
#define UNIT_BYTES "bytes"

/* A group and its two metrics, which a catalog has only through its extension. */
#define BANDWIDTH_GROUP "memory-bandwidth"
#define READ_BANDWIDTH "memory-read-bandwidth"
#define WRITE_BANDWIDTH "memory-write-bandwidth"

/* Gives the built-in metric at @index, even if @cpu lacks its events; false past the last. */
bool builtin_metric_at(const struct cpu *cpu, size_t index, struct table_metric *metric);
bool is_builtin_metric(const char *name);
bool is_bandwidth_metric(const char *name);
/* Compares names without regard to case, and takes a hyphen for an underscore. */
bool same_metric_name(const char *a, const char *b);
/* Finds a metric by name. A built-in one hides the table's of that name, unless @table_first. */
bool metric_lookup(struct catalog *catalog, const char *name, bool table_first,
		   struct table_metric *metric);
/* Returns a formula over ordinary events for a field of Intel's PERF_METRICS, or NULL. */
const char *topdown_formula(const struct cpu *cpu, const char *name);

#endif
