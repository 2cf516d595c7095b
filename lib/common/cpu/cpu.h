/* SPDX-License-Identifier: MIT */
/* What CPUID says of one CPU and its PMU, on this host or from a dump of another's. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "common/support/base.h"

enum uarch {
	UARCH_OTHER_VENDOR,
	UARCH_INTEL, /* of a model that we do not know */
	UARCH_HASWELL,
	UARCH_BROADWELL,
	UARCH_SKYLAKE,
	UARCH_SUNNY_COVE,
	UARCH_GOLDEN_COVE,
	UARCH_REDWOOD_COVE,
	UARCH_LION_COVE,
	UARCH_PANTHER_COVE,
	UARCH_GOLDMONT, /* to Tremont */
	UARCH_GRACEMONT,
	UARCH_CRESTMONT,
	UARCH_SKYMONT, /* and Darkmont */
	UARCH_ARCTIC_WOLF,
	UARCH_AMD, /* before Zen */
	UARCH_BULLDOZER,
	UARCH_ZEN1,
	UARCH_ZEN2,
	UARCH_ZEN3,
	UARCH_ZEN4,
	UARCH_ZEN5, /* and later */
};

/* Sets of microarchitectures, for the rows of tables. */
#define ON(name) (1U << UARCH_##name)
#define FROM(first, last) ((ON(last) << 1) - ON(first))
#define ON_INTEL FROM(INTEL, ARCTIC_WOLF)
#define ON_BIG FROM(HASWELL, PANTHER_COVE)
#define ON_ATOM FROM(GOLDMONT, ARCTIC_WOLF)
#define ON_AMD FROM(AMD, ZEN5)
#define ON_ZEN FROM(ZEN1, ZEN5)

#define EMULATED_NOTE "the CPU is emulated: only counts of instructions and branches are real"

struct cpu {
	int number;
	char vendor[13], brand[49];
	unsigned int family, model, stepping;
	enum uarch uarch;
	const char *unit; /* perf's name for this core type's PMU on a hybrid */
	bool hybrid, smt, hypervisor, emulated, invariant_tsc, lfence_always_serialises;

	unsigned int version, width; /* AMD's version is 0 for legacy counters, then 1 and 2 */
	uint32_t gp, fixed; /* masks; both 0 without a PMU */
	uint32_t common_gp, common_fixed; /* those that every core type has */
	bool tsx_takes_counter3;
	uint64_t config_bits; /* that an event may set */
};

static inline bool cpu_is(const struct cpu *cpu, uint32_t uarchs)
{
	return uarchs >> cpu->uarch & 1;
}

struct cpuid_registers {
	uint32_t eax, ebx, ecx, edx;
};

/* The leaves that cpu_decode() reads. */
struct cpuid_leaves {
	struct cpuid_registers of[24];
};

/* Returns NULL for a leaf that is not kept. */
struct cpuid_registers *cpuid_leaf(struct cpuid_leaves *leaves, uint32_t leaf, uint32_t subleaf);
void cpu_decode(struct cpuid_leaves *leaves, int number, struct cpu *cpu);
/* Describes the CPU that the calling thread is on. */
void cpu_identify(struct cpu *cpu);
/* Whether two CPUs have the same events and counters. */
bool cpu_same_type(const struct cpu *a, const struct cpu *b);

/* uarch.c */
enum { CORE_ATOM = 0x20, CORE_PERFORMANCE = 0x40 };
enum { ARROW_LAKE_H = 0xc5, NATIVE_CRESTMONT = 2 }; /* the one model with three core types */
enum uarch uarch_of(const struct cpu *cpu, unsigned int core_type, unsigned int native_model);
const char *uarch_name(enum uarch uarch);

/* dump.c: the output of `cpuid -r`. The caller frees *cpus. */
enum { DUMP_MAX_CPUS = 8192, DUMP_MAX_BYTES = 64 << 20 };
int cpu_parse_dump(char *text, struct cpu **cpus, size_t *count, struct rawpmu_error *error);

/* tsc.c */
uint64_t tsc_measure_khz(void);

/* To the nearest. */
static inline int64_t ticks_to_ns(int64_t ticks, uint64_t khz)
{
	double ns = (double)ticks * 1e6 / (double)khz;

	return (int64_t)(ns + (ns < 0 ? -0.5 : 0.5));
}

#endif
