// SPDX-License-Identifier: GPL-2.0-or-later
/* What each event counts, and on which counters. An event that is not listed counts nothing. */
#include "model.h"

/* Stall cycles for each miss. They are round numbers, and describe no real core. */
enum { MISPREDICT_COST = 16, L1_MISS_COST = 12, LLC_MISS_COST = 150, TLB_MISS_COST = 24 };
enum { USER_IPC = 4 };

#define ON(kind) BIT(CORE_##kind)
#define BIG (ON(BROADWELL) | ON(SKYLAKE) | ON(GOLDEN_COVE) | ON(LION_COVE))
#define COVE (ON(GOLDEN_COVE) | ON(LION_COVE))
#define ATOM (ON(GRACEMONT) | ON(SKYMONT))
#define INTEL (ON(ARCH) | BIG | ATOM)
#define AMD (ON(K10) | ON(ZEN))

/* Event, unit mask, edge, invert and counter mask, with the high bits of the first two. */
#define CONFIG_BITS 0xff0fff84ffffULL

static const struct {
	uint64_t cores, config;
	enum signal signal;
} events[] = {
	{ INTEL, 0x003c, SIG_CYCLES },
	{ INTEL, 0x013c, SIG_CYCLES },
	{ INTEL, 0x00c0, SIG_INSTRUCTIONS },
	{ INTEL, 0x00c4, SIG_BRANCHES },
	{ INTEL, 0x00c5, SIG_MISPREDICTS },
	{ INTEL, 0x4f2e, SIG_LLC_REFERENCES },
	{ INTEL, 0x412e, SIG_LLC_MISSES },
	{ INTEL, 0x01a4, SIG_SLOTS },
	{ INTEL, 0x81d0, SIG_LOADS },
	{ INTEL, 0x82d0, SIG_STORES },
	{ BIG, 0x0151, SIG_L1D_MISSES },
	{ BIG, 0x08d1, SIG_L1D_LOAD_MISSES },
	{ BIG, 0x20d1, SIG_LLC_LOAD_MISSES },
	{ COVE, 0xe124, SIG_L1D_MISSES },
	{ ON(GRACEMONT), 0x08d1, SIG_L1D_LOAD_MISSES },
	{ ON(SKYMONT), 0x40d1, SIG_L1D_LOAD_MISSES },
	{ ON(SKYLAKE), 0x0283, SIG_L1I_MISSES },
	{ COVE, 0xe424, SIG_L1I_MISSES },
	{ ON(BROADWELL), 0x0108, SIG_DTLB_LOAD_MISSES },
	{ ON(BROADWELL) | ATOM, 0x0280, SIG_L1I_MISSES },
	{ ON(SKYLAKE) | ATOM, 0x0e08, SIG_DTLB_LOAD_MISSES },
	{ COVE, 0x0e12, SIG_DTLB_LOAD_MISSES },

	/* Misses never overlap, and on Intel everything that misses the L1 misses the L2 too. */
	{ BIG, 0x0148, SIG_LOAD_MISS_CYCLES },
	{ BIG, 0x01000148, SIG_LOAD_MISS_CYCLES },
	{ ON(GOLDEN_COVE), 0xfd43, SIG_L1D_LOAD_MISSES },
	{ ON(LION_COVE), 0x0149, SIG_L1D_LOAD_MISSES },
	{ ON(LION_COVE), 0x0451, SIG_L1D_MISSES },
	{ ON(BROADWELL), 0x07f1, SIG_LLC_REFERENCES },
	{ ON(SKYLAKE), 0x1ff1, SIG_LLC_REFERENCES },
	{ COVE, 0x1f25, SIG_LLC_REFERENCES },
	{ ON(BROADWELL) | ON(SKYLAKE), 0x01b0, SIG_L1D_LOAD_MISSES },
	{ ON(BROADWELL) | ON(SKYLAKE), 0x0160, SIG_LOAD_MISS_CYCLES },
	{ ON(SKYLAKE), 0x10b0, SIG_LLC_LOAD_MISSES },
	{ ON(SKYLAKE), 0x1060, SIG_LLC_LOAD_MISS_CYCLES },
	{ COVE, 0x0121, SIG_L1D_LOAD_MISSES },
	{ COVE, 0x0120, SIG_LOAD_MISS_CYCLES },
	{ COVE, 0x1021, SIG_LLC_LOAD_MISSES },
	{ COVE, 0x1020, SIG_LLC_LOAD_MISS_CYCLES },

	/* Top-down. An instruction is one micro-op. */
	{ BIG | ON(SKYMONT), 0x02c2, SIG_INSTRUCTIONS },
	{ BIG | ON(SKYMONT), 0x019c, SIG_FRONTEND_SLOTS },
	{ ON(BROADWELL) | ON(SKYLAKE), 0x010e, SIG_ISSUED },
	{ ON(BROADWELL) | ON(SKYLAKE), 0x0400019c, SIG_FRONTEND_STALLS },
	{ ON(GOLDEN_COVE), 0x0600019c, SIG_FRONTEND_STALLS },
	{ ON(LION_COVE), 0x0800019c, SIG_FRONTEND_STALLS },
	{ ON(LION_COVE), 0x049c, SIG_FRONTEND_STALLS },
	{ COVE, 0x01ae, SIG_ISSUED },
	{ COVE | ON(SKYMONT), 0x02a4, SIG_BACKEND_SLOTS },
	{ COVE, 0x04a4, SIG_WASTED_SLOTS },
	{ COVE, 0x08a4, SIG_WASTED_SLOTS },
	{ COVE, 0x10a4, SIG_MEMORY_SLOTS },
	{ BIG, 0x040004a3, SIG_MEMORY_STALLS },
	{ ON(SKYLAKE), 0x140014a3, SIG_MEMORY_STALLS },
	{ COVE, 0x050021a6, SIG_MEMORY_STALLS },
	{ ON(SKYLAKE), 0x0c000ca3, SIG_DRAM_STALLS },
	{ ON(SKYLAKE), 0x050005a3, SIG_DRAM_STALLS },
	{ BIG, 0x060006a3, SIG_DRAM_STALLS },
	{ ON(GOLDEN_COVE), 0x03000347, SIG_DRAM_STALLS },
	{ ON(GOLDEN_COVE), 0x05000547, SIG_DRAM_STALLS },
	{ ON(GOLDEN_COVE), 0x09000947, SIG_DRAM_STALLS },
	{ ATOM, 0x0071, SIG_FRONTEND_SLOTS },
	{ ATOM, 0x0073, SIG_WASTED_SLOTS },
	{ ATOM, 0x0074, SIG_BACKEND_SLOTS },
	{ ON(GRACEMONT), 0x00c2, SIG_INSTRUCTIONS },

	{ AMD, 0x0076, SIG_CYCLES },
	{ AMD, 0x00c0, SIG_INSTRUCTIONS },
	{ AMD, 0x00c2, SIG_BRANCHES },
	{ AMD, 0x00c3, SIG_MISPREDICTS },
	{ ON(K10), 0x077d, SIG_LLC_REFERENCES },
	{ ON(K10), 0x077e, SIG_LLC_MISSES },
	{ ON(ZEN), 0xff60, SIG_LLC_REFERENCES },
	{ ON(ZEN), 0x0964, SIG_LLC_MISSES },
	{ ON(ZEN), 0x00a9, SIG_FRONTEND_STALLS },
	{ ON(ZEN), 0x100000120, SIG_CYCLES },
	{ ON(ZEN), 0x0040, SIG_ACCESSES },
	{ ON(ZEN), 0x0229, SIG_STORES },
	{ ON(ZEN), 0xc860, SIG_L1D_MISSES },
	{ ON(ZEN), 0x1060, SIG_L1I_MISSES },
	{ ON(ZEN), 0x4843, SIG_LLC_LOAD_MISSES },
	{ ON(ZEN), 0x005f, SIG_MISS_CYCLES },
	{ ON(ZEN), 0x0100005f, SIG_MISS_CYCLES },
	{ ON(ZEN), 0x5f44, SIG_L1D_MISSES },
	{ ON(ZEN), 0xff44, SIG_L1D_MISSES },
	{ ON(ZEN), 0x0144, SIG_LLC_DATA_HITS },
	{ ON(ZEN), 0x0844, SIG_LLC_DATA_MISSES },
	{ ON(ZEN), 0x4844, SIG_LLC_DATA_MISSES },
	{ ON(ZEN), 0xf045, SIG_DTLB_MISSES },
	{ ON(ZEN), 0x00c1, SIG_INSTRUCTIONS },
	{ ON(ZEN), 0x07aa, SIG_ISSUED },
	{ ON(ZEN), 0x1000001a0, SIG_FRONTEND_SLOTS },
	{ ON(ZEN), 0x1060001a0, SIG_FRONTEND_STALLS },
	{ ON(ZEN), 0x100001ea0, SIG_BACKEND_SLOTS },
	{ ON(ZEN), 0x02d6, SIG_BACKEND_SLOTS },
	{ ON(ZEN), 0xa2d6, SIG_MEMORY_SLOTS },
};

/* The first row that matches holds. A unit mask of 0 matches any. */
static const struct {
	uint64_t cores;
	uint8_t first_event, last_event, umask;
	uint64_t counters;
} constraints[] = {
	{ ON(BROADWELL) | ON(SKYLAKE), 0xc0, 0xc0, 0x01, 0x2 },
	{ ON(BROADWELL) | ON(SKYLAKE), 0xd0, 0xd2, 0, 0xf },
	{ ON(BROADWELL), 0x48, 0x48, 0x01, 0x4 },
	{ ON(GOLDEN_COVE), 0x2e, 0x2e, 0, 0xff },
	{ ON(GOLDEN_COVE), 0x3c, 0x3c, 0, 0xff },
	{ ON(GOLDEN_COVE), 0x01, 0x8f, 0, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x01, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x02, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x05, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x06, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x08, 0xf },
	{ ON(GOLDEN_COVE), 0xa3, 0xa3, 0x0c, 0xf },
	{ COVE, 0xa4, 0xa4, 0x04, 0x1 },
	{ COVE, 0xa4, 0xa4, 0x08, 0x1 },
	{ ON(LION_COVE), 0xa4, 0xa4, 0x10, 0x8 },
	{ ON(LION_COVE), 0x20, 0x20, 0, 0xf },
	{ ON(LION_COVE), 0x48, 0x48, 0x01, 0x4 },
	{ ON(LION_COVE), 0x75, 0x75, 0x01, 0x4 },
	{ ON(LION_COVE), 0xb1, 0xb1, 0x01, 0x8 },
	{ ON(LION_COVE), 0xd0, 0xd0, 0x87, 0x3ff },
	{ COVE, 0xd0, 0xdf, 0, 0xf },
};

/* Whether @select has the event code and unit mask in @event, which is 0 for none. */
bool is_event(uint64_t select, uint64_t event)
{
	return event && (select & 0xffff) == event;
}

static bool is_withheld(uint64_t select)
{
	static const uint16_t architectural[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e,
						  0x412e, 0x00c4, 0x00c5, 0x01a4 };

	for (size_t bit = 0; bit < ARRAY_SIZE(architectural); bit++)
		if (profile.absent & BIT(bit) && is_event(select, architectural[bit]))
			return true;
	return is_event(select, profile.filtered);
}

enum signal select_signal(const struct core_type *type, uint64_t select)
{
	if (is_withheld(select))
		return SIG_NOTHING;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].cores & BIT(type->kind) && events[i].config == (select & CONFIG_BITS))
			return events[i].signal;
	return SIG_NOTHING;
}

enum signal fixed_signal(unsigned int index)
{
	static const enum signal signals[MAX_FIXED] = {
		SIG_INSTRUCTIONS, SIG_CYCLES,	      SIG_CYCLES,	SIG_SLOTS,
		SIG_WASTED_SLOTS, SIG_FRONTEND_SLOTS, SIG_INSTRUCTIONS,
	};

	return signals[index];
}

uint64_t counters_for(const struct core_type *type, uint64_t select)
{
	uint8_t event = select, umask = select >> 8;

	for (size_t i = 0; i < ARRAY_SIZE(constraints); i++)
		if (constraints[i].cores & BIT(type->kind) && event >= constraints[i].first_event &&
		    event <= constraints[i].last_event &&
		    (!constraints[i].umask || constraints[i].umask == umask))
			return constraints[i].counters;
	return UINT64_MAX;
}

static uint64_t frontend_stalls(const struct tallies *t)
{
	return t->l1i_misses * L1_MISS_COST + t->llc_code_misses * LLC_MISS_COST;
}

static uint64_t dram_stalls(const struct tallies *t)
{
	return (t->llc_load_misses + t->llc_store_misses) * LLC_MISS_COST;
}

static uint64_t memory_stalls(const struct tallies *t)
{
	return dram_stalls(t) + (t->l1d_load_misses + t->l1d_store_misses) * L1_MISS_COST +
	       (t->dtlb_load_misses + t->dtlb_store_misses) * TLB_MISS_COST;
}

uint64_t cycles_total(const struct tallies *t, enum level level)
{
	uint64_t busy = level == USER ? (t->instructions + USER_IPC - 1) / USER_IPC :
					t->instructions;

	return busy + frontend_stalls(t) + t->mispredicts * MISPREDICT_COST + memory_stalls(t) +
	       t->trap_cycles;
}

uint64_t signal_total(enum signal signal, const struct tallies *t, enum level level, uint64_t slots)
{
	uint64_t l1d_misses = t->l1d_load_misses + t->l1d_store_misses;
	uint64_t llc_data_misses = t->llc_load_misses + t->llc_store_misses;
	uint64_t dtlb_misses = t->dtlb_load_misses + t->dtlb_store_misses;
	uint64_t frontend = frontend_stalls(t), recovery = t->mispredicts * MISPREDICT_COST;
	uint64_t dram = dram_stalls(t), memory = memory_stalls(t), cycles = cycles_total(t, level);
	/* Rounded down, so that it never falls as instructions retire. */
	uint64_t unused = level == USER ? t->instructions / USER_IPC * (slots - USER_IPC) :
					  t->instructions * (slots - 1);

	switch (signal) {
	case SIG_NOTHING:
		break;
	case SIG_CYCLES:
		return cycles;
	case SIG_INSTRUCTIONS:
		return t->instructions;
	case SIG_BRANCHES:
		return t->branches;
	case SIG_MISPREDICTS:
		return t->mispredicts;
	case SIG_LOADS:
		return t->loads;
	case SIG_STORES:
		return t->stores;
	case SIG_ACCESSES:
		return t->loads + t->stores;
	case SIG_L1D_MISSES:
		return l1d_misses;
	case SIG_L1D_LOAD_MISSES:
		return t->l1d_load_misses;
	case SIG_L1I_MISSES:
		return t->l1i_misses;
	case SIG_LLC_REFERENCES:
		return l1d_misses + t->l1i_misses;
	case SIG_LLC_MISSES:
		return llc_data_misses + t->llc_code_misses;
	case SIG_LLC_LOAD_MISSES:
		return t->llc_load_misses;
	case SIG_LLC_DATA_HITS:
		return l1d_misses - llc_data_misses;
	case SIG_LLC_DATA_MISSES:
		return llc_data_misses;
	case SIG_MISS_CYCLES:
		return l1d_misses * L1_MISS_COST + dram;
	case SIG_LOAD_MISS_CYCLES:
		return t->l1d_load_misses * L1_MISS_COST + t->llc_load_misses * LLC_MISS_COST;
	case SIG_LLC_LOAD_MISS_CYCLES:
		return t->llc_load_misses * LLC_MISS_COST;
	case SIG_DTLB_MISSES:
		return dtlb_misses;
	case SIG_DTLB_LOAD_MISSES:
		return t->dtlb_load_misses;
	case SIG_FRONTEND_STALLS:
		return frontend;
	case SIG_MEMORY_STALLS:
		return memory;
	case SIG_DRAM_STALLS:
		return dram;
	case SIG_SLOTS:
		return cycles * slots;
	case SIG_FRONTEND_SLOTS:
		return frontend * slots;
	case SIG_WASTED_SLOTS:
		return recovery * slots;
	case SIG_BACKEND_SLOTS:
		return memory * slots + unused;
	case SIG_MEMORY_SLOTS:
		return memory * slots;
	case SIG_ISSUED:
		return t->instructions + recovery * slots;
	}
	return 0;
}
