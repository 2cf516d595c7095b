/* SPDX-License-Identifier: MIT */
/* Microarchitectures, and which of them a CPU's model number stands for. */
#ifndef COMMON_CPU_UARCH_H
#define COMMON_CPU_UARCH_H

#include "common/support/base.h"

/* FROM() relies on the order: Intel's big cores, its Atom cores, then AMD's, each by age. */
enum uarch {
	UARCH_OTHER_VENDOR,
	UARCH_INTEL, /* an Intel model that uarch.c does not list */
	UARCH_HASWELL,
	UARCH_BROADWELL,
	UARCH_SKYLAKE,
	UARCH_SUNNY_COVE,
	UARCH_GOLDEN_COVE,
	UARCH_REDWOOD_COVE,
	UARCH_LION_COVE,
	UARCH_PANTHER_COVE,
	UARCH_GOLDMONT, /* and its successors up to Tremont */
	UARCH_GRACEMONT,
	UARCH_CRESTMONT,
	UARCH_SKYMONT, /* and Darkmont */
	UARCH_ARCTIC_WOLF,
	UARCH_AMD, /* any family before Zen, except 15h */
	UARCH_BULLDOZER,
	UARCH_ZEN1,
	UARCH_ZEN2,
	UARCH_ZEN3,
	UARCH_ZEN4,
	UARCH_ZEN5, /* and later */
};

/* Sets of microarchitectures as bit masks, for cpu_is(). FROM() includes both of its ends. */
#define ON(name) (1U << UARCH_##name)
#define FROM(first, last) ((ON(last) << 1) - ON(first))
#define ON_INTEL FROM(INTEL, ARCTIC_WOLF)
#define ON_BIG FROM(HASWELL, PANTHER_COVE)
#define ON_COVE FROM(GOLDEN_COVE, PANTHER_COVE)
#define ON_ATOM FROM(GOLDMONT, ARCTIC_WOLF)
#define ON_NEW_ATOM FROM(GRACEMONT, ARCTIC_WOLF)
#define ON_AMD FROM(AMD, ZEN5)
#define ON_ZEN FROM(ZEN1, ZEN5)

/* The core types of CPUID leaf 0x1a. */
enum { CORE_ATOM = 0x20, CORE_PERFORMANCE = 0x40 };
/* Arrow Lake H has two kinds of Atom core, which the native model in leaf 0x1a tells apart. */
enum { ARROW_LAKE_H = 0xc5, NATIVE_CRESTMONT = 2 };

struct cpu;

/* Uses @cpu's vendor, family and model. The other two are from leaf 0x1a, or 0 without it. */
enum uarch uarch_of(const struct cpu *cpu, unsigned int core_type, unsigned int native_model);
/* A name for messages, such as "Zen 4" or "an unknown Intel core". */
const char *uarch_name(enum uarch uarch);

#endif
