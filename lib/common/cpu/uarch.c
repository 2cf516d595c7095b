// SPDX-License-Identifier: MIT
#include "common/cpu/uarch.h"
#include "common/cpu/cpu.h"

#include <string.h>

/* A model that is missing here still works, since CPUID describes its counters. */
static const struct {
	uint8_t family, models[8];
	enum uarch big, atom;
} intel_models[] = {
	{ 6, { 0x3c, 0x3f, 0x45, 0x46 }, UARCH_HASWELL, UARCH_INTEL },
	{ 6, { 0x3d, 0x47, 0x4f, 0x56 }, UARCH_BROADWELL, UARCH_INTEL },
	{ 6, { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 }, UARCH_SKYLAKE, UARCH_INTEL },
	{ 6, { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, UARCH_SUNNY_COVE, UARCH_INTEL },
	{ 6, { 0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf }, UARCH_GOLDEN_COVE, UARCH_GRACEMONT },
	{ 6, { 0xad, 0xae, 0xaa, 0xac, 0xb5 }, UARCH_REDWOOD_COVE, UARCH_CRESTMONT },
	{ 6, { 0xbd, 0xc5, 0xc6, 0xcc, 0xd5, 0xe5 }, UARCH_LION_COVE, UARCH_SKYMONT },
	{ 18, { 0x01, 0x03 }, UARCH_PANTHER_COVE, UARCH_ARCTIC_WOLF },
	{ 19, { 0x01 }, UARCH_PANTHER_COVE, UARCH_INTEL },
	{ 6, { 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c }, UARCH_GOLDMONT, UARCH_GOLDMONT },
	{ 6, { 0xbe }, UARCH_GRACEMONT, UARCH_GRACEMONT },
	{ 6, { 0xaf, 0xb6 }, UARCH_CRESTMONT, UARCH_CRESTMONT },
	{ 6, { 0xdd }, UARCH_SKYMONT, UARCH_SKYMONT },
};

static enum uarch amd_uarch(unsigned int family, unsigned int model)
{
	switch (family) {
	case 0x15:
		return UARCH_BULLDOZER;
	case 0x17:
		return model < 0x30 ? UARCH_ZEN1 : UARCH_ZEN2;
	case 0x18:
		return UARCH_ZEN1;
	case 0x19:
		return model >= 0x60 || model >> 4 == 1 ? UARCH_ZEN4 : UARCH_ZEN3;
	default:
		return family < 0x17 ? UARCH_AMD : UARCH_ZEN5;
	}
}

enum uarch uarch_of(const struct cpu *cpu, unsigned int core_type, unsigned int native_model)
{
	if (strcmp(cpu->vendor, "GenuineIntel") != 0)
		return amd_uarch(cpu->family, cpu->model);
	for (size_t i = 0; cpu->model && i < ARRAY_SIZE(intel_models); i++) {
		if (intel_models[i].family != cpu->family ||
		    !memchr(intel_models[i].models, (int)cpu->model,
			    sizeof(intel_models[i].models)))
			continue;
		if (core_type != CORE_ATOM)
			return intel_models[i].big;
		if (cpu->model == ARROW_LAKE_H && native_model == NATIVE_CRESTMONT)
			return UARCH_CRESTMONT;
		return intel_models[i].atom;
	}
	return UARCH_INTEL;
}

const char *uarch_name(enum uarch uarch)
{
	static const char *const names[] = {
		[UARCH_OTHER_VENDOR] = "an unknown vendor's CPU",
		[UARCH_INTEL] = "an unknown Intel core",
		[UARCH_HASWELL] = "Haswell",
		[UARCH_BROADWELL] = "Broadwell",
		[UARCH_SKYLAKE] = "Skylake",
		[UARCH_SUNNY_COVE] = "Sunny Cove",
		[UARCH_GOLDEN_COVE] = "Golden Cove",
		[UARCH_REDWOOD_COVE] = "Redwood Cove",
		[UARCH_LION_COVE] = "Lion Cove",
		[UARCH_PANTHER_COVE] = "Panther Cove",
		[UARCH_GOLDMONT] = "Goldmont or Tremont",
		[UARCH_GRACEMONT] = "Gracemont",
		[UARCH_CRESTMONT] = "Crestmont",
		[UARCH_SKYMONT] = "Skymont",
		[UARCH_ARCTIC_WOLF] = "Arctic Wolf",
		[UARCH_AMD] = "an AMD core before Zen",
		[UARCH_BULLDOZER] = "AMD family 15h",
		[UARCH_ZEN1] = "Zen 1",
		[UARCH_ZEN2] = "Zen 2",
		[UARCH_ZEN3] = "Zen 3",
		[UARCH_ZEN4] = "Zen 4",
		[UARCH_ZEN5] = "Zen 5 or later",
	};

	return names[uarch];
}
