// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counters that a Zen 4 socket's CPUs share: those of its L3, its data fabric and its memory
 * controllers. A socket's memory serves its own CPUs and no others.
 */
#include "model.h"

#include <inttypes.h>

enum { L3_COUNTERS = 6, FABRIC_COUNTERS = 16, COUNTERS_PER_CONTROLLER = 4 };
/* A socket's counters are numbered in this order. */
enum {
	FIRST_FABRIC = L3_COUNTERS,
	FIRST_CONTROLLER = FIRST_FABRIC + FABRIC_COUNTERS,
	SOCKET_COUNTERS = FIRST_CONTROLLER + CONTROLLERS * COUNTERS_PER_CONTROLLER,
};
enum { MEMORY_MHZ = 2400, CLOCKS_PER_LINE = 8 }; /* DDR5-4800 */

/* Selects and counts alternate, and the fabric's follow the L3's after a gap. */
#define L3_MSRS 0xc0010230
#define FABRIC_MSRS 0xc0010240
#define CONTROLLER_MSRS 0xc0010800
#define CONTROLLER_MSRS_END 0xc0010880
#define CONTROLLER_ENABLE BIT(31)

struct shared_counter {
	uint64_t select, count;
	uint64_t seen; /* the event's total when it was last added to the count */
};

static struct shared_counter counters[MAX_SOCKETS][SOCKET_COUNTERS];
static const struct tallies *tallies_of[MAX_CPUS];
static uint64_t now_ns;

void uncore_attach(const struct pmu *pmu)
{
	tallies_of[pmu->cpu] = &pmu->tallies[USER];
}

void uncore_set_time(uint64_t ns)
{
	now_ns = ns;
}

static unsigned int socket_of(unsigned int cpu)
{
	return cpu / profile.socket_cpus;
}

static uint64_t l3_events(const struct tallies *t, uint64_t select)
{
	uint64_t lookups = t->l1d_load_misses + t->l1d_store_misses + t->l1i_misses;
	uint64_t misses = t->llc_load_misses + t->llc_store_misses + t->llc_code_misses;

	if ((select & 0xff) != 0x04)
		return 0;
	return (select & 0x0100 ? misses : 0) + (select & 0xfe00 ? lookups - misses : 0);
}

/* Only the lines that the socket's own CPUs read from a channel, or write to it. */
static uint64_t fabric_events(const struct tallies *t, uint64_t select)
{
	unsigned int event = (select & 0xff) | (select >> 24 & 0x3f00), channel = event >> 6;
	unsigned int mask = (select >> 8 & 0xff) | (select >> 16 & 0xf00);

	if (event % 64 != 0x1f || channel >= CONTROLLERS || (mask | 1) != 0x7ff)
		return 0;
	return mask & 1 ? t->memory_writes[channel] : t->memory_reads[channel];
}

/* No row stays open, so each line takes an activation, a column access and a precharge. */
static uint64_t controller_events(const struct tallies *t, unsigned int which, uint64_t select)
{
	unsigned int direction = select >> 8 & 3;
	uint64_t lines = (direction != 2 ? t->memory_reads[which] : 0) +
			 (direction != 1 ? t->memory_writes[which] : 0);

	switch (select & 0xff) {
	case 0x05:
	case 0x06:
	case 0x0a:
		return lines;
	case 0x14:
		return lines * 2 * CLOCKS_PER_LINE; /* it counts both edges */
	default:
		return 0;
	}
}

static uint64_t total(unsigned int socket, unsigned int n)
{
	uint64_t select = counters[socket][n].select, sum = 0;

	if (n >= FIRST_CONTROLLER && !(select & 0xff))
		return now_ns * MEMORY_MHZ / 1000;
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		const struct tallies *t = tallies_of[cpu];

		if (!t || socket_of(cpu) != socket)
			continue;
		if (n < FIRST_FABRIC)
			sum += l3_events(t, select);
		else if (n < FIRST_CONTROLLER)
			sum += fabric_events(t, select);
		else
			sum += controller_events(
				t, (n - FIRST_CONTROLLER) / COUNTERS_PER_CONTROLLER, select);
	}
	return sum;
}

static bool is_running(unsigned int socket, unsigned int n)
{
	return counters[socket][n].select &
	       (n < FIRST_CONTROLLER ? SELECT_ENABLE : CONTROLLER_ENABLE);
}

static struct shared_counter *settled(unsigned int socket, unsigned int n)
{
	struct shared_counter *counter = &counters[socket][n];
	uint64_t now = total(socket, n);

	if (is_running(socket, n))
		counter->count = (counter->count + now - counter->seen) & counter_mask();
	counter->seen = now;
	return counter;
}

static enum msr_result find(uint32_t msr, unsigned int *n)
{
	if (!profile.socket_cpus)
		return MSR_NOT_OURS;
	if (msr >= L3_MSRS && msr < FABRIC_MSRS) {
		*n = (msr - L3_MSRS) / 2;
		return *n < FIRST_FABRIC ? MSR_DONE : MSR_MISSING;
	}
	if (msr >= FABRIC_MSRS && msr < FABRIC_MSRS + 2 * FABRIC_COUNTERS) {
		*n = FIRST_FABRIC + (msr - FABRIC_MSRS) / 2;
		return MSR_DONE;
	}
	if (msr >= CONTROLLER_MSRS && msr < CONTROLLER_MSRS_END) {
		*n = FIRST_CONTROLLER + (msr - CONTROLLER_MSRS) / 2;
		return *n < SOCKET_COUNTERS ? MSR_DONE : MSR_MISSING;
	}
	return MSR_NOT_OURS;
}

enum msr_result uncore_msr_read(unsigned int cpu, uint32_t msr, uint64_t *value)
{
	const struct shared_counter *counter;
	unsigned int n;
	enum msr_result result = find(msr, &n);

	if (result != MSR_DONE)
		return result;
	counter = settled(socket_of(cpu), n);
	*value = msr % 2 ? counter->count : counter->select;
	return MSR_DONE;
}

static uint64_t select_bits(unsigned int n)
{
	if (n >= FIRST_CONTROLLER)
		return CONTROLLER_ENABLE | 0x3ff;
	/* The L3's upper half chooses cores, slices and threads. The model counts them all. */
	return SELECT_ENABLE | 0xffff | (n < FIRST_FABRIC ? 0x0307dc0f00000000 : 0x3f0f000000);
}

enum msr_result uncore_msr_write(unsigned int cpu, uint32_t msr, uint64_t value)
{
	struct shared_counter *counter;
	unsigned int n;
	enum msr_result result = find(msr, &n);

	if (result != MSR_DONE)
		return result;
	if (value & ~(msr % 2 ? counter_mask() : select_bits(n)))
		return MSR_RESERVED_BITS;
	counter = settled(socket_of(cpu), n);
	*(msr % 2 ? &counter->count : &counter->select) = value;
	counter->seen = total(socket_of(cpu), n);
	return MSR_DONE;
}

/* The fabric has 6 to 9 and, after the L3's six, the rest. The controllers have none. */
bool uncore_read_counter(unsigned int cpu, uint32_t index, uint64_t *value)
{
	unsigned int n = index < 10 ? FIRST_FABRIC + index - 6 : index - (index < 16 ? 10 : 6);

	if (!profile.socket_cpus || index < 6 || n >= FIRST_CONTROLLER)
		return false;
	*value = settled(socket_of(cpu), n)->count;
	return true;
}

void uncore_audit(void)
{
	for (unsigned int socket = 0; socket < MAX_SOCKETS; socket++)
		for (unsigned int n = 0; n < SOCKET_COUNTERS; n++)
			if (is_running(socket, n))
				violation(
					socket * profile.socket_cpus,
					"uncore counter %u was left running, with select %#" PRIx64,
					n, counters[socket][n].select);
}

/* QEMU describes the sockets and their caches, but denies having the leaves that do so. */
void uncore_describe(uint32_t leaf, uint32_t *ebx, uint32_t *ecx)
{
	if (leaf == 0x80000001) {
		*ecx |= BIT(22) | BIT(24) | BIT(28); /* those leaves; the fabric's; the L3's */
	} else if (leaf == 0x80000022) {
		*ebx |= FABRIC_COUNTERS << 10 | (SOCKET_COUNTERS - FIRST_CONTROLLER) << 16;
		*ecx = BIT(CONTROLLERS) - 1;
	}
}
