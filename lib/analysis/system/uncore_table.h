/* SPDX-License-Identifier: MIT */
/* The uncore events of perf's JSON tables, as the terms that their PMUs take. */
#ifndef ANALYSIS_SYSTEM_UNCORE_TABLE_H
#define ANALYSIS_SYSTEM_UNCORE_TABLE_H

#include "analysis/system/pmus.h"
#include "common/events/table.h"

struct uncore_entry {
	const char *name, *description;
	char pmu[40]; /* the kind of PMU that counts it, such as uncore_imc */
	struct pmu_alias alias;
};

/* All zeros is a table that has not been read. */
struct uncore_table {
	struct uncore_entry *entries;
	size_t count;
	struct table files; /* The entries' strings point into its texts. */
	bool tried;
	struct rawpmu_error problem; /* why some could not be read; .code is 0 otherwise */
};

/* Reads @cpu's tables, unless that has been tried before. */
void uncore_table_load(struct uncore_table *table, const struct cpu *cpu);
void uncore_table_free(struct uncore_table *table);
/* Returns @pmu's event called @name, or NULL. If @pmu is NULL, any PMU's will do. */
const struct uncore_entry *uncore_table_find(const struct uncore_table *table, const char *name,
					     const struct pmu *pmu);

#endif
