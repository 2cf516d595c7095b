/* SPDX-License-Identifier: MIT */
/* One model's events and metrics, from perf's JSON tables. */
#ifndef EVENTS_TABLE_H
#define EVENTS_TABLE_H

#include "common/cpu/cpu.h"

enum { TABLE_FILE_MAX_BYTES = 16 << 20 };

enum scope { SCOPE_CORE, SCOPE_OTHER_CORE, SCOPE_UNCORE };

struct table_event {
	const char *name, *description, *unit;
	enum scope scope;
	uint64_t config, extra_value;
	unsigned int second_code; /* the event code that goes with the second extra MSR, or 0 */
	uint32_t extra_msrs[4];
	uint32_t counters; /* 0 if the table does not say */
	int fixed;
	bool any_thread, deprecated, pebs;
};

struct table_metric {
	const char *name, *formula, *description, *groups, *scale;
};

struct table {
	char *directory;
	struct table_event *events;
	struct table_metric *metrics;
	char **texts; /* that the strings point into */
	size_t event_count, metric_count, text_count;
	bool has_uncore;
};

/* mapfile.c: gives the model's folder, which the caller frees */
const char *tables_directory(void);
int table_locate(const struct cpu *cpu, char **directory, struct rawpmu_error *error);

/* table.c */
int table_load(struct table *table, const struct cpu *cpu, struct rawpmu_error *error);
/* Uncore events are most of the bytes, and are wanted only to explain a refusal. */
void table_load_uncore(struct table *table, const struct cpu *cpu);
/* Takes over @text, even on failure. */
int table_add_json(struct table *table, const struct cpu *cpu, char *text,
		   struct rawpmu_error *error);
void table_free(struct table *table);
/* Prefers this core type's event to another's of the same name. */
const struct table_event *table_find_event(const struct table *table, const char *name);

#endif
