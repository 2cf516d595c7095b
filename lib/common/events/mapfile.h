/* SPDX-License-Identifier: MIT */
/* Finds the folder of a model's tables, through perf's mapfile.csv. */
#ifndef COMMON_EVENTS_MAPFILE_H
#define COMMON_EVENTS_MAPFILE_H

#include "common/cpu/cpu.h"

/* The folder that holds mapfile.csv: $RAWPMU_EVENT_DIR, or else the one set at build time. */
const char *tables_directory(void);
/* Sets *@directory to the path of @cpu's tables, which the caller frees. */
int table_locate(const struct cpu *cpu, char **directory, struct rawpmu_error *error);

#endif
