// SPDX-License-Identifier: MIT
#include "probe/session/calibrate.h"
#include "probe/session/median.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WARM_UP = 16, SAMPLES = 101, ATTEMPTS = 2000, KNOWN_LOOP = 1000 };

/* The exported probes, under other names so that the inline definitions do not replace them. */
void called_begin(const struct rawpmu *pmu, struct rawpmu_span *span) __asm__("rawpmu_begin")
	__attribute__((visibility("default")));
void called_end(const struct rawpmu *pmu, struct rawpmu_span *span) __asm__("rawpmu_end")
	__attribute__((visibility("default")));

typedef void span_function(const struct rawpmu *pmu, struct rawpmu_span *span);

static void empty_inline(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
	RAWPMU_END_(span);
}

static void empty_out_of_line(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	called_begin(pmu, span);
	called_end(pmu, span);
	__asm__ volatile(""); /* prevents a tail call, which a real caller would not make */
}

static void known_loop(const struct rawpmu *pmu, struct rawpmu_span *span)
{
	RAWPMU_BEGIN_(pmu, span);
	__asm__ volatile("mov %0, %%ecx\n1: dec %%ecx\njnz 1b" : : "i"(KNOWN_LOOP) : "ecx", "cc");
	RAWPMU_END_(span);
}

/*
 * Stores the medians of @wanted undisturbed spans. Subtracting the minimum instead would leave
 * part of the probes' cost in most results.
 */
static int measure_spans(const struct session *s, span_function *run, size_t wanted,
			 struct overhead *result, struct rawpmu_error *error)
{
	int64_t(*samples)[SAMPLES] = calloc(RAWPMU_MAX_COUNTERS + 1, sizeof(*samples));
	struct rawpmu_span span;
	unsigned int flags = 0;
	size_t taken = 0;

	if (!samples)
		return out_of_memory(error);
	for (int attempt = -WARM_UP; attempt < ATTEMPTS && taken < wanted; attempt++) {
		run(s->handle, &span);
		flags = rawpmu_flags(s->handle, &span);
		if (flags || attempt < 0)
			continue;
		for (unsigned int i = 0; i < s->counters.count; i++)
			samples[i][taken] = rawpmu_raw_count(s->handle, &span, i);
		samples[s->counters.count][taken++] = rawpmu_raw_ticks(s->handle, &span);
	}
	for (unsigned int i = 0; i < s->counters.count; i++)
		result->counts[i] = median(samples[i], taken);
	result->ticks = median(samples[s->counters.count], taken);
	free(samples);
	if (taken)
		return 0;
	return fail(error, EAGAIN, "no span was clean, so the probe cannot be calibrated: %s",
		    flags & RAWPMU_MIGRATED ? "the thread was moved to another CPU" :
		    flags & RAWPMU_INVALID  ? "the counters were taken away" :
					      "the CPU is flooded with interrupts");
}

/* Some virtual PMUs count nothing, or a fraction. A real PMU never counts too few. */
static int check_known_answer(const struct session *s, struct rawpmu_error *error)
{
	struct overhead loop;
	int result = measure_spans(s, known_loop, 5, &loop, error);

	for (unsigned int i = 0; i < s->counters.count && !result; i++) {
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
	int result = measure_spans(s, empty_inline, SAMPLES, &s->overhead[PROBE_INLINE], error);

	if (!result)
		result = measure_spans(s, empty_out_of_line, SAMPLES,
				       &s->overhead[PROBE_OUT_OF_LINE], error);
	return result ? result : check_known_answer(s, error);
}
