/* SPDX-License-Identifier: MIT */
/* The CPUs of this host, or of the one that a CPUID dump describes. */
#ifndef CLI_HOST_H
#define CLI_HOST_H

#include "os/cli.h"
#include "common/cpu/cpu.h"
#include "view/json.h"

#include <sched.h>

enum { MAX_CPUS = DUMP_MAX_CPUS, ANY_CPU = -1 };

struct cpu_mask {
	cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

static inline bool mask_has(const struct cpu_mask *mask, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS && CPU_ISSET_S(cpu, sizeof(*mask), mask->sets);
}

static inline void mask_add(struct cpu_mask *mask, int cpu)
{
	if (cpu >= 0 && cpu < MAX_CPUS)
		CPU_SET_S(cpu, sizeof(*mask), mask->sets);
}

/* Reads the kernel's syntax, "0-3,8". */
bool mask_parse(const char *text, struct cpu_mask *mask);
/* From a file in /sys or /proc. It is empty, and the result false, if there is none. */
bool mask_read(const char *path, struct cpu_mask *mask);
/* The caller frees it. */
char *mask_text(const struct cpu_mask *mask);
struct cpu_mask allowed_cpus(void);
struct cpu_mask online_cpus(void);
/* The last of them is the likeliest to be free of the NMI watchdog and of interrupts. */
int last_allowed_cpu(void);
bool move_to(const struct cpu_mask *mask);
bool move_to_cpu(int cpu);

struct host {
	struct cpu *cpus;
	size_t count;
};

/* @dump may be NULL, and @only ANY_CPU. The caller frees .cpus. */
struct host host_describe(const char *dump, int only);
/* Whether no earlier CPU is of the same type. */
bool first_of_type(const struct host *host, size_t index);
/* Prints "CPUs 0-7: ..." for all those of that CPU's type. */
void print_cpu_type(FILE *out, const struct host *host, size_t index);
void json_cpu_members(struct json *json, const struct cpu *cpu);

#endif
