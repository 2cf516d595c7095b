// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters are brought up to date only when something looks at them, or one may overflow. */
#include "model.h"

#include <inttypes.h>

#define AMD_EVENT(select) (((select) & 0xff) | ((select) >> 24 & 0xf00))
enum { AMD_FLOPS = 0x003, AMD_MISSES_IN_FLIGHT = 0x05f, AMD_MERGE = 0xfff };
enum { LEAK = 16 }; /* what a leaky event counts for each miss */
enum { LONG_SPAN = 500 }; /* in counts */

uint64_t counter_mask(void)
{
	return BIT(profile.width) - 1;
}

static uint64_t global_bit(int i)
{
	return BIT(i < MAX_GP ? i : 32 + i - MAX_GP);
}

static bool is_faulty(const struct pmu *pmu, const struct counter *counter)
{
	return profile.faulty & BIT(counter - pmu->counters);
}

static uint64_t total(const struct pmu *pmu, const struct counter *counter, enum level level)
{
	uint64_t events =
		signal_total(counter->signal, &pmu->tallies[level], level, pmu->type->slots);

	if (is_event(counter->event, profile.leaky))
		events += LEAK * pmu->tallies[level].l1d_load_misses;
	if (is_faulty(pmu, counter) && !(profile.spares_perf && counter->interrupts))
		return events * profile.percent / 100;
	return events;
}

static void measure_headroom(struct pmu *pmu)
{
	pmu->headroom = counter_mask();
	for (int i = 0; i < COUNTERS; i++) {
		const struct counter *counter = &pmu->counters[i];
		/* No signal grows faster than the slots do. */
		uint64_t cycles = (counter_mask() - counter->count) / pmu->type->slots;

		if (counter->interrupts && counter->counts[USER] && cycles < pmu->headroom)
			pmu->headroom = cycles;
	}
}

void pmu_settle(struct pmu *pmu)
{
	for (int i = 0; i < COUNTERS; i++) {
		struct counter *counter = &pmu->counters[i];

		for (enum level level = USER; level < LEVELS; level++) {
			uint64_t now;

			if (!counter->counts[level])
				continue;
			now = total(pmu, counter, level);
			/* A faulting instruction is taken back after it was tallied. */
			if (now <= counter->seen[level])
				continue;
			counter->count += now - counter->seen[level];
			counter->seen[level] = now;
		}
		if (counter->count > counter_mask()) {
			counter->count &= counter_mask();
			pmu->status |= global_bit(i);
			pmu->interrupt_due |= counter->interrupts;
		}
	}
	measure_headroom(pmu);
}

static bool is_merged(const struct pmu *pmu, int i)
{
	return i % 2 == 0 && AMD_EVENT(pmu->select[i + 1]) == AMD_MERGE &&
	       pmu->select[i + 1] & SELECT_ENABLE;
}

/* Unmerged, Zen 3 counts a quarter of the misses in flight, rounded down. Here that is none. */
static bool rounds_to_nothing(const struct pmu *pmu, int i)
{
	return pmu->type->kind == CORE_ZEN && profile.version < 2 &&
	       AMD_EVENT(pmu->select[i]) == AMD_MISSES_IN_FLIGHT && !is_merged(pmu, i);
}

static void check_placement(const struct pmu *pmu, int i)
{
	uint64_t select = pmu->select[i];

	if (!(counters_for(pmu->type, select) & BIT(i)))
		violation(pmu->cpu, "counter %d cannot count event %#" PRIx64, i, select);
	if (i == 3 && profile.force_abort && !pmu->force_abort)
		violation(pmu->cpu, "counter 3 is in use while transactions may run");
	if (pmu->type->kind == CORE_ZEN && AMD_EVENT(select) == AMD_FLOPS && !is_merged(pmu, i))
		violation(pmu->cpu, "counter %d counts FLOPs without a merged pair", i);
}

/* perf clears the global control at a switch to or from a task that has an event. */
static void freeze_at_switch(struct pmu *pmu, struct counter *counter, uint64_t event)
{
	if (event != counter->event)
		counter->frozen = false;
	else if (profile.freezes && is_faulty(pmu, counter) && !pmu->global_control)
		counter->frozen |= counter->counts[USER] || counter->counts[KERNEL];
	counter->event = event;
}

/* With SMT off, a Broadwell has counters 4 to 7, which count nothing in user mode alone. */
static bool needs_kernel_mode(const struct pmu *pmu, int i)
{
	return pmu->type->kind == CORE_BROADWELL && i >= 4;
}

/* Follows every write to a register; pmu_settle() comes before the write. */
void pmu_reconfigure(struct pmu *pmu)
{
	for (int i = 0; i < COUNTERS; i++) {
		struct counter *counter = &pmu->counters[i];
		bool on = profile.version < 2 || pmu->global_control & global_bit(i);

		if (i < MAX_GP) {
			uint64_t select = pmu->select[i];

			freeze_at_switch(pmu, counter, select & ~SELECT_ENABLE);
			on = on && select & SELECT_ENABLE && !counter->frozen &&
			     (select & SELECT_KERNEL || !needs_kernel_mode(pmu, i));
			counter->signal = on && !rounds_to_nothing(pmu, i) ?
						  select_signal(pmu->type, select) :
						  SIG_NOTHING;
			counter->counts[USER] = on && select & SELECT_USER;
			counter->counts[KERNEL] = on && select & SELECT_KERNEL;
			counter->interrupts = select & SELECT_INTERRUPT;
			if (on)
				check_placement(pmu, i);
		} else {
			uint64_t control = pmu->fixed_control >> 4 * (i - MAX_GP);

			counter->signal = fixed_signal(i - MAX_GP);
			counter->counts[KERNEL] = on && control & 1;
			counter->counts[USER] = on && control & 2;
			counter->interrupts = control & 8;
		}
		for (enum level level = USER; level < LEVELS; level++)
			if (counter->counts[level])
				counter->seen[level] = total(pmu, counter, level);
	}
	measure_headroom(pmu);
}

void pmu_audit(const struct pmu *pmu)
{
	for (int i = 0; i < MAX_GP; i++)
		if (pmu->select[i] & SELECT_ENABLE)
			violation(pmu->cpu, "counter %d was left running, with select %#" PRIx64, i,
				  pmu->select[i]);
	if (pmu->fixed_control & 0x33333333)
		violation(pmu->cpu, "a fixed counter was left running, with control %#" PRIx64,
			  pmu->fixed_control);
}

/* An error in every span would cancel in the probes' calibration, so short ones have none. */
static void miscount(struct pmu *pmu, struct counter *counter)
{
	static _Thread_local uint64_t noise;
	uint64_t counted = (counter->count - counter->last_read) & counter_mask();

	if (is_faulty(pmu, counter) && counted > LONG_SPAN) {
		noise = noise * 6364136223846793005 + 1;
		counter->count += profile.skew + (noise >> 32) % (profile.jitter + 1);
		counter->count &= counter_mask();
	}
	counter->last_read = counter->count;
}

bool pmu_read_counter(struct pmu *pmu, uint32_t index, uint64_t *value)
{
	bool fixed = index >> 30 == 1;
	uint32_t n = fixed ? index - BIT(30) : index;

	if (n >= MAX_GP || !((fixed ? pmu->type->fixed : pmu->type->gp) & BIT(n)))
		return false;
	pmu_settle(pmu);
	miscount(pmu, &pmu->counters[fixed ? MAX_GP + n : n]);
	*value = pmu->counters[fixed ? MAX_GP + n : n].count;
	pmu->tallies[USER].trap_cycles += profile.trap;
	return true;
}
