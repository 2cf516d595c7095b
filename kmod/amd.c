// SPDX-License-Identifier: GPL-2.0
/* AMD's legacy, core-extension and PerfMonV2 counters. */
#include <asm/cpufeature.h>

#include "compat.h"
#include "vendor.h"

#define LEAF_FEATURES_2 0x80000021
#define LFENCE_ALWAYS_SERIALISES BIT(2) /* EAX */
#define LEAF_PERFMON 0x80000022
#define PERFMON_V2 BIT(0) /* EAX */
#define PERFMON_COUNT GENMASK(3, 0) /* EBX */

#define DECODE_CONFIG 0xc0011029
#define DECODE_LFENCE_SERIALISES BIT_ULL(1)

/* Event, unit mask, edge, invert and counter mask. The guest-only and host-only bits stay clear. */
#define CONFIG_BITS 0xfff84ffffULL

static bool has_leaf(u32 leaf)
{
	return boot_cpu_data.extended_cpuid_level >= leaf;
}

static bool lfence_serialises(void)
{
	u64 config;

	/* Families 0Fh and 11h lack the MSR, and always serialise. */
	if (boot_cpu_data.x86 == 0xf || boot_cpu_data.x86 == 0x11)
		return true;
	if (has_leaf(LEAF_FEATURES_2) && cpuid_eax(LEAF_FEATURES_2) & LFENCE_ALWAYS_SERIALISES)
		return true;
	return !rdmsrq_safe(DECODE_CONFIG, &config) && config & DECODE_LFENCE_SERIALISES;
}

static void amd_describe(struct rawpmu_pmu *pmu)
{
	pmu->gp_width = 48;
	pmu->config_bits = CONFIG_BITS;
	pmu->features = lfence_serialises() ? RAWPMU_FEATURE_LFENCE_SERIALISES : 0;

	if (!boot_cpu_has(X86_FEATURE_PERFCTR_CORE)) {
		pmu->gp = GENMASK(3, 0);
		pmu->select_base = MSR_K7_EVNTSEL0;
		pmu->count_base = MSR_K7_PERFCTR0;
		pmu->stride = 1;
		return;
	}
	pmu->gp = GENMASK(5, 0);
	pmu->select_base = MSR_F15H_PERF_CTL;
	pmu->count_base = MSR_F15H_PERF_CTR;
	pmu->stride = 2;

	if (!has_leaf(LEAF_PERFMON) || !(cpuid_eax(LEAF_PERFMON) & PERFMON_V2))
		return;
	pmu->gp = BIT(cpuid_ebx(LEAF_PERFMON) & PERFMON_COUNT) - 1;
	pmu->global_control = MSR_AMD64_PERF_CNTR_GLOBAL_CTL;
	pmu->status = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS;
	pmu->status_clear = MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR;
	pmu->avoids_wrap = true;
}

const struct rawpmu_vendor rawpmu_amd = {
	.describe = amd_describe,
	.placeholder = 0x76,
	.placeholder_counts_cycles = true,
};
