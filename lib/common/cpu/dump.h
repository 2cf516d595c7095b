/* SPDX-License-Identifier: MIT */
/* Describes another host's CPUs from the output of `cpuid -r`. */
#ifndef COMMON_CPU_DUMP_H
#define COMMON_CPU_DUMP_H

#include "common/cpu/cpu.h"

enum { DUMP_MAX_CPUS = 8192, DUMP_MAX_BYTES = 64 << 20 };

/* Overwrites @text as it parses. On success, the caller frees *@cpus. */
int cpu_parse_dump(char *text, struct cpu **cpus, size_t *count, struct rawpmu_error *error);

#endif
