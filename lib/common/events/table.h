/* SPDX-License-Identifier: MIT */
/* One model's events and metrics, from perf's JSON tables. */
#ifndef COMMON_EVENTS_TABLE_H
#define COMMON_EVENTS_TABLE_H

#include "common/cpu/cpu.h"
#include "common/support/json_read.h"

enum { TABLE_FILE_MAX_BYTES = 16 << 20 };

/* Which PMU counts an event: this core type's, another core type's, or one outside the cores. */
enum scope { SCOPE_CORE, SCOPE_OTHER_CORE, SCOPE_UNCORE };

struct table_event {
	const char *name, *description, *unit;
	enum scope scope;
	uint64_t config, extra_value;
	unsigned int second_code; /* the event code that goes with the second extra MSR, or 0 */
	uint32_t extra_msrs[4];
	uint32_t counters; /* a mask; 0 if the table does not say */
	int fixed; /* the fixed counter that counts it, or -1 */
	bool any_thread, deprecated, pebs;
	const char *flaw; /* what the table has got wrong, so that the event is refused; or NULL */
};

struct table_metric {
	const char *name, *formula, *description, *groups, *scale;
};

struct table {
	char *directory;
	struct table_event *events;
	struct table_metric *metrics;
	char **texts; /* the files' contents, which the entries' strings point into */
	size_t event_count, metric_count, text_count;
	bool has_uncore; /* table_load_uncore() has run */
};

/* Reads all of @cpu's tables but the uncore ones. On failure, @table is left empty. */
int table_load(struct table *table, const struct cpu *cpu, struct rawpmu_error *error);
/* Adds the uncore tables, which are large and serve only to explain why a name is refused. */
void table_load_uncore(struct table *table, const struct cpu *cpu);
/* Calls @visit for each entry of all @cpu's files. An empty @table gets only their texts. */
int table_visit(struct table *table, const struct cpu *cpu, json_visitor *visit, void *data,
		struct rawpmu_error *error);
/* Adds the entries of one file's @text. The table then owns @text, even after a failure. */
int table_add_json(struct table *table, const struct cpu *cpu, char *text,
		   struct rawpmu_error *error);
void table_free(struct table *table);
/* Returns the event called @name, or NULL. Of several, this core type's is preferred. */
const struct table_event *table_find_event(const struct table *table, const char *name);

#endif
