// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Caches, a data TLB and a branch predictor. Only user-mode code reaches them, so an interrupt
 * leaves them as they were and a program's misses do not depend on the host's timing.
 */
#include "model.h"

#include <stdlib.h>

enum {
	LINE_SHIFT = 6,
	PAGE_SHIFT = 12,
	INTERLEAVE = 4, /* lines in a row that one memory controller has */
	WAYS = 8,
	L1_SETS = 64, /* 32 KiB */
	LLC_SETS = 2048, /* 1 MiB */
	TLB_SETS = 128, /* 4 MiB of pages */
	PREDICTORS = 1 << 14,
	HISTORY_BITS = 6,
};

struct core {
	/* Each set holds its tags with the most recently used first. */
	uint64_t l1d[L1_SETS][WAYS], l1i[L1_SETS][WAYS], llc[LLC_SETS][WAYS], tlb[TLB_SETS][WAYS];
	uint64_t dirty[LLC_SETS][WAYS]; /* the lines that were stored to since memory served them */
	uint8_t confidence[PREDICTORS]; /* two-bit counters; 2 and 3 predict "taken" */
	uint16_t targets[1 << PAGE_SHIFT];
	unsigned int history;
};

struct core *core_new(void)
{
	return calloc(1, sizeof(struct core));
}

static bool hits(uint64_t set[WAYS], uint64_t tag)
{
	uint64_t displaced = tag;

	if (*set == tag)
		return true;
	for (int way = 0; way < WAYS; way++) {
		uint64_t held = set[way];

		set[way] = displaced;
		if (held == tag)
			return true;
		displaced = held;
	}
	return false;
}

static unsigned int controller_of(uint64_t line)
{
	return line / INTERLEAVE % CONTROLLERS;
}

static void read_memory(struct core *core, struct tallies *tallies, uint64_t line)
{
	uint64_t *dirty = core->dirty[line % LLC_SETS];

	if (!profile.socket_cpus)
		return;
	tallies->memory_reads[controller_of(line)]++;
	for (int way = 0; way < WAYS; way++)
		if (dirty[way] == line)
			dirty[way] = 0;
}

/* The write is counted when the line becomes dirty, so that none is left for the next program. */
static void write_memory(struct core *core, struct tallies *tallies, uint64_t line)
{
	tallies->memory_writes[controller_of(line)] += !hits(core->dirty[line % LLC_SETS], line);
}

void core_fetch(struct core *core, struct tallies *tallies, uint64_t first, uint64_t last)
{
	for (uint64_t line = first >> LINE_SHIFT; line <= last >> LINE_SHIFT; line++) {
		if (hits(core->l1i[line % L1_SETS], line))
			continue;
		tallies->l1i_misses++;
		if (hits(core->llc[line % LLC_SETS], ~line))
			continue;
		tallies->llc_code_misses++;
		read_memory(core, tallies, line);
	}
}

void core_access(struct core *core, struct tallies *tallies, uint64_t address, bool store)
{
	uint64_t line = address >> LINE_SHIFT, page = address >> PAGE_SHIFT;

	++*(store ? &tallies->stores : &tallies->loads);
	if (!hits(core->tlb[page % TLB_SETS], page))
		++*(store ? &tallies->dtlb_store_misses : &tallies->dtlb_load_misses);
	if (!hits(core->l1d[line % L1_SETS], line)) {
		++*(store ? &tallies->l1d_store_misses : &tallies->l1d_load_misses);
		if (!hits(core->llc[line % LLC_SETS], line)) {
			++*(store ? &tallies->llc_store_misses : &tallies->llc_load_misses);
			read_memory(core, tallies, line);
		}
	}
	if (store && profile.socket_cpus)
		write_memory(core, tallies, line);
}

/* Branches are known by their offset in the page, which address randomisation leaves alone. */
void core_conditional(struct core *core, struct tallies *tallies, unsigned int at, bool taken)
{
	unsigned int history = core->history % BIT(HISTORY_BITS);
	uint8_t *confidence = &core->confidence[(at ^ history << 8) % PREDICTORS];

	tallies->mispredicts += (*confidence >= 2) != taken;
	if (taken)
		*confidence += *confidence < 3;
	else
		*confidence -= *confidence > 0;
	core->history = history << 1 | taken;
}

void core_indirect(struct core *core, struct tallies *tallies, unsigned int at, unsigned int to)
{
	tallies->mispredicts += core->targets[at] != to;
	core->targets[at] = to;
}
