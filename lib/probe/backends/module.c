// SPDX-License-Identifier: MIT
/* Counters that the module has programmed, on the one CPU to which the thread is pinned. */
#include "probe/backends/device.h"
#include "probe/session/session.h"
#include "common/support/text.h"

#include <sched.h>
#include <unistd.h>

_Static_assert(offsetof(struct rawpmu_page, word) == 0, "the probes read it there");

static int require_pinned(const struct cpu *cpu, struct rawpmu_error *error)
{
	cpu_set_t set[8] = { 0 };

	sched_getaffinity(0, sizeof(set), set);
	if (CPU_COUNT_S(sizeof(set), set) == 1 && CPU_ISSET_S(cpu->number, sizeof(set), set))
		return 0;
	return fail(error, EINVAL,
		    "the thread is not pinned: it may run on %d CPUs, and the module counts "
		    "one. Pin it with taskset or sched_setaffinity(), or set opts.pin",
		    CPU_COUNT_S(sizeof(set), set));
}

static int blame_firmware(const struct rawpmu_claim *claim, int result, struct rawpmu_error *error)
{
	char held[128] = "";

	if (!claim->held_gp && !claim->held_fixed)
		return result;
	append(held, sizeof(held), "%s", claim->held_gp ? " gp" : "");
	append_ranges(held, sizeof(held), claim->held_gp);
	append(held, sizeof(held), "%s", claim->held_fixed ? " fixed" : "");
	append_ranges(held, sizeof(held), claim->held_fixed);
	return fail(error, -result, "%s. Firmware or another tool is using:%s", error->text, held);
}

static int start_counters(struct session *s, const struct rawpmu_claim *claim,
			  struct rawpmu_error *error)
{
	int entries[RAWPMU_MAX_COUNTERS];
	struct rawpmu_program program;
	int result = device_program(s->fds[0], claim, &s->events, s->assignments, 0, &program,
				    entries, error);

	for (unsigned int i = 0; i < s->counters && !result; i++) {
		const struct rawpmu_counter *counter = &program.counters[entries[i]];

		s->hot->index[i] = INDEX_IN_USE | counter->rdpmc;
		s->masks[i] = width_mask(counter->width);
	}
	return result;
}

static int claim_cpu(struct session *s, struct rawpmu_error *error)
{
	const struct cpu *cpu = &s->catalog.cpu;
	void *page = hot_word_page(s->hot);
	int result = require_pmu(cpu, error);

	/* A missing module is the greater obstacle, so it is the one to report. */
	if (!result && !access(RAWPMU_DEVICE, F_OK))
		result = require_pinned(cpu, error);
	if (!result)
		result = device_claim(cpu, &s->events, &s->claim, error);
	if (result < 0)
		return result;
	s->fds[s->fd_count++] = result;
	s->tsc_khz = s->claim.tsc_khz;
	s->weak_lfence = !(s->claim.features & RAWPMU_FEATURE_LFENCE_SERIALISES);
	return device_map(s->fds[0], &page, error);
}

static int module_open(struct session *s, struct rawpmu_error *error)
{
	int result = s->fd_count ? 0 : claim_cpu(s, error);

	if (result)
		return result;
	result = assign_events(s, device_counters(&s->claim), error);
	return result ? blame_firmware(&s->claim, result, error) :
			start_counters(s, &s->claim, error);
}

static void module_close(struct session *s)
{
	while (s->fd_count)
		close(s->fds[--s->fd_count]);
}

const struct backend module_backend = {
	.name = "module",
	.flags_known = RAWPMU_INTERRUPTED | RAWPMU_FAULTED | RAWPMU_PREEMPTED | RAWPMU_MIGRATED |
		       RAWPMU_TOO_LONG | RAWPMU_INVALID,
	.open = module_open,
	.close = module_close,
};
