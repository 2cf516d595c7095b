// SPDX-License-Identifier: MIT
/* Measures what an empty span counts, and checks that the counters count at all. */
#include "probe/session/session.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WARM_UP = 16, SAMPLES = 101, ATTEMPTS = 2000, KNOWN_LOOP = 1000 };

/* The symbols, which the inline definitions would otherwise hide. */
void called_begin(const struct rawpmu *pmu, struct rawpmu_span *span) __asm__("rawpmu_begin")
	__attribute__((visibility("default")));
void called_end(const struct rawpmu *pmu, struct rawpmu_span *span) __asm__("rawpmu_end")
	__attribute__((visibility("default")));

typedef void probe(const struct rawpmu *pmu, struct rawpmu_span *span);

static void empty_inline(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
	RAWPMU_END_(span);
}

static void empty_out_of_line(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	called_begin(pmu, span);
	called_end(pmu, span);
	__asm__ volatile(""); /* as in a caller that goes on, the last is not a tail call */
}

static void known_loop(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
	__asm__ volatile("mov %0, %%ecx\n1: dec %%ecx\njnz 1b" : : "i"(KNOWN_LOOP) : "ecx", "cc");
	RAWPMU_END_(span);
}

static int by_value(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

int64_t median(int64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

/* The median over undisturbed runs: the least would leave part of the cost in most results. */
static int typical(const struct session *s, probe *run, size_t wanted, struct overhead *result,
		   struct rawpmu_error *error)
{
	int64_t(*samples)[SAMPLES] = calloc(RAWPMU_MAX_COUNTERS + 1, sizeof(*samples));
	struct rawpmu_span span;
	unsigned int flags = 0;
	size_t taken = 0;

	if (!samples)
		return out_of_memory(error);
	for (int attempt = -WARM_UP; attempt < ATTEMPTS && taken < wanted; attempt++) {
		run(s->hot, &span);
		flags = rawpmu_flags(s->hot, &span);
		if (flags || attempt < 0)
			continue;
		for (unsigned int i = 0; i < s->counters; i++)
			samples[i][taken] = rawpmu_raw_count(s->hot, &span, i);
		samples[s->counters][taken++] = rawpmu_raw_ticks(s->hot, &span);
	}
	for (unsigned int i = 0; i < s->counters; i++)
		result->counts[i] = median(samples[i], taken);
	result->ticks = median(samples[s->counters], taken);
	free(samples);
	if (taken)
		return 0;
	return fail(error, EAGAIN, "no span was clean, so the probe cannot be calibrated: %s",
		    flags & RAWPMU_MIGRATED ? "the thread was moved to another CPU" :
		    flags & RAWPMU_INVALID  ? "the counters were taken away" :
					      "the CPU is flooded with interrupts");
}

/*
 * Some virtual PMUs exist and count nothing, or a fraction. Real ones only ever count a few more.
 */
static int check_known_answer(const struct session *s, struct rawpmu_error *error)
{
	struct overhead loop;
	int result = typical(s, known_loop, 5, &loop, error);

	for (unsigned int i = 0; i < s->counters && !result; i++) {
		const struct event *event = &s->events.events[i];
		/* No core takes more than a few branches in a cycle. */
		int64_t least = event->config == CONFIG_INSTRUCTIONS	? 2 * KNOWN_LOOP :
				event_is_cycles(&s->catalog.cpu, event) ? KNOWN_LOOP / 8 :
									  0;

		if (event->modes & MODE_USER && loop.counts[i] < least)
			return fail(error, EIO,
				    "the PMU does not count properly: a loop of %d instructions "
				    "gave %s = %" PRId64 ". Run `rawpmu selftest`; in a VM, "
				    "check the hypervisor's virtual PMU",
				    2 * KNOWN_LOOP + 1, event->name, loop.counts[i]);
	}
	return result;
}

int session_calibrate(struct session *s, struct rawpmu_error *error)
{
	int result = typical(s, empty_inline, SAMPLES, &s->overhead[INLINE], error);

	if (!result)
		result = typical(s, empty_out_of_line, SAMPLES, &s->overhead[OUT_OF_LINE], error);
	return result ? result : check_known_answer(s, error);
}
