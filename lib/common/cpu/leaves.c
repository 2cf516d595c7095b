// SPDX-License-Identifier: MIT
#include "common/cpu/leaves.h"

#include <cpuid.h>
#include <sched.h>

static const struct {
	uint32_t leaf, subleaf;
} kept[] = {
	{ 0, 0 },
	{ 1, 0 },
	{ 7, 0 },
	{ 7, 1 },
	{ 0xa, 0 },
	{ 0xb, 0 },
	{ 0x1a, 0 },
	{ 0x23, 0 },
	{ 0x23, 1 },
	{ LEAF_HYPERVISOR, 0 },
	{ LEAF_EXTENDED, 0 },
	{ LEAF_EXTENDED + 1, 0 },
	{ LEAF_EXTENDED + 2, 0 },
	{ LEAF_EXTENDED + 3, 0 },
	{ LEAF_EXTENDED + 4, 0 },
	{ LEAF_EXTENDED + 7, 0 },
	{ LEAF_EXTENDED + 0x21, 0 },
	{ LEAF_EXTENDED + 0x22, 0 },
};

_Static_assert(ARRAY_SIZE(kept) <= ARRAY_SIZE(((struct cpuid_leaves *)0)->of), "too many leaves");

struct cpuid_registers *cpuid_leaf(struct cpuid_leaves *leaves, uint32_t leaf, uint32_t subleaf)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (kept[i].leaf == leaf && kept[i].subleaf == subleaf)
			return &leaves->of[i];
	return NULL;
}

struct cpuid_registers cpuid_get(struct cpuid_leaves *leaves, uint32_t leaf, uint32_t subleaf)
{
	/* Beyond its highest leaf, an Intel CPU answers with another leaf's data. */
	if (leaf != LEAF_HYPERVISOR && leaf & ~LEAF_EXTENDED &&
	    leaf > cpuid_leaf(leaves, leaf & LEAF_EXTENDED, 0)->eax)
		return (struct cpuid_registers){ 0 };
	return *cpuid_leaf(leaves, leaf, subleaf);
}

int cpuid_read(struct cpuid_leaves *leaves)
{
	int number;

	/* If the thread moved, the leaves could be from two core types, so they are read again. */
	do {
		number = sched_getcpu();
		for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
			__cpuid_count(kept[i].leaf, kept[i].subleaf, leaves->of[i].eax,
				      leaves->of[i].ebx, leaves->of[i].ecx, leaves->of[i].edx);
	} while (sched_getcpu() != number);
	return number;
}
