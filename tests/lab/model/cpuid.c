// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of CPUID that describe the PMU. */
#include "model.h"

#include <string.h>

enum { EAX, EBX, ECX, EDX };

static uint32_t leading_counters(uint64_t mask)
{
	return __builtin_ctzll(~mask);
}

/* On a hybrid, this leaf has only the counters that both core types share. */
static void describe_perfmon(uint32_t r[4])
{
	uint64_t gp = profile.types[0].gp, fixed = profile.types[0].fixed;
	uint32_t events = fixed & BIT(3) ? 8 : 7;

	if (is_hybrid()) {
		gp &= profile.types[1].gp;
		fixed &= profile.types[1].fixed;
		events = 7;
	}
	r[EAX] = profile.version | leading_counters(gp) << 8 | profile.width << 16 | events << 24;
	r[EBX] = profile.absent;
	r[ECX] = profile.version >= 5 ? fixed : 0;
	r[EDX] = leading_counters(fixed) | profile.width << 5 | (profile.version >= 5) << 15;
}

static void describe_extended_perfmon(const struct core_type *type, uint32_t subleaf, uint32_t r[4])
{
	memset(r, 0, 4 * sizeof(*r));
	if (subleaf == 0) {
		r[EAX] = 0xb; /* subleaves 0, 1 and 3 */
		r[EBX] = profile.version >= 6 ? 3 : 0; /* the second unit mask, and EQ */
	} else if (subleaf == 1) {
		r[EAX] = type->gp;
		r[EBX] = type->fixed;
	} else if (subleaf == 3) {
		r[EAX] = type->fixed & BIT(3) ? 0xff : 0x7f;
	}
}

static void amend_intel(const struct core_type *type, uint32_t leaf, uint32_t subleaf,
			uint32_t r[4])
{
	if (leaf == 1) {
		r[ECX] |= profile.full_width << 15;
	} else if (leaf == 7 && subleaf == 0) {
		r[EAX] |= profile.leaf23;
		r[EDX] |= profile.force_abort << 13 | is_hybrid() << 15;
	} else if (leaf == 7 && subleaf == 1) {
		r[EAX] |= profile.leaf23 << 8;
	} else if (leaf == 0xa) {
		describe_perfmon(r);
	} else if (leaf == 0x1a) {
		r[EAX] = type->id;
	} else if (leaf == 0x23 && profile.leaf23) {
		describe_extended_perfmon(type, subleaf, r);
	}
}

static void amend_amd(const struct core_type *type, uint32_t leaf, uint32_t r[4])
{
	if (leaf == 0x80000001) {
		r[ECX] |= (profile.version >= 1) << 23;
	} else if (leaf == 0x80000021) {
		r[EAX] &= ~BIT(2); /* lfence serialises only by the MSR's bit */
	} else if (leaf == 0x80000022 && profile.version >= 2) {
		r[EAX] = 1;
		r[EBX] = leading_counters(type->gp);
	}
}

void cpuid_amend(const struct core_type *type, uint32_t leaf, uint32_t subleaf, uint32_t r[4])
{
	/* An emulator filters no event, so a guest that has a filter is told of some other host. */
	if (leaf == 0x40000000 && profile.filtered)
		memcpy(&r[EBX], "LabFilterLab", 3 * sizeof(*r));
	if (is_amd())
		amend_amd(type, leaf, r);
	else if (type->kind != CORE_NONE)
		amend_intel(type, leaf, subleaf, r);
	if (profile.socket_cpus)
		uncore_describe(leaf, &r[EBX], &r[ECX]);
}
