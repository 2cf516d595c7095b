/* SPDX-License-Identifier: MIT */
/* The CPUID leaves that describe a CPU and its PMU, as raw registers. */
#ifndef COMMON_CPU_LEAVES_H
#define COMMON_CPU_LEAVES_H

#include "common/support/base.h"

/* The first leaves of the hypervisor's range and of the extended range. */
#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_EXTENDED 0x80000000U

struct cpuid_registers {
	uint32_t eax, ebx, ecx, edx;
};

/* Holds only the leaves that cpu_decode() needs. */
struct cpuid_leaves {
	struct cpuid_registers of[24];
};

/* Returns where a leaf is stored, or NULL if it is not one of those. */
struct cpuid_registers *cpuid_leaf(struct cpuid_leaves *leaves, uint32_t leaf, uint32_t subleaf);
/* Returns a stored leaf's registers, or zeros if the leaf is beyond the CPU's highest. */
struct cpuid_registers cpuid_get(struct cpuid_leaves *leaves, uint32_t leaf, uint32_t subleaf);
/* Fills @leaves from the CPU that the calling thread is on, and returns that CPU's number. */
int cpuid_read(struct cpuid_leaves *leaves);

#endif
