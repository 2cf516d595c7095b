/* SPDX-License-Identifier: MIT */
/* What is asked of a backend, and the running counters with which it answers. */
#ifndef PROBE_BACKENDS_COUNTERS_H
#define PROBE_BACKENDS_COUNTERS_H

#include "probe/backends/descriptor.h"
#include "common/placement/search.h"
#include "common/support/buffer.h"
#include "common/survey/survey.h"
#include "rawpmu_device.h"

struct counter_request {
	const struct cpu *cpu;
	struct event_list *events; /* the backend removes the optional ones that it cannot count */
	struct survey *survey; /* if not NULL, the backend adds the events of its turn */
	bool all_counters; /* RAWPMU_OPT_ALL_COUNTERS */
	void *word_page; /* where to map the disturbance word, if the backend has one */
	size_t word_offset; /* where in that page the probes load it */
	struct buffer *notes;
};

/* All zeros is none. The arrays have an element for each counter, in the order of the events. */
struct counters {
	unsigned int count; /* the number of events, or 0 if only the TSC is read */
	unsigned int flags_known; /* the RAWPMU_* flags that can be detected */
	uint64_t masks[RAWPMU_MAX_COUNTERS]; /* the bits of a difference that are valid */
	uint64_t tsc_khz; /* 0 if the backend does not know it */
	bool weak_lfence; /* lfence does not wait for earlier instructions on this CPU */

	/* The module's counters stay where they were put. */
	uint32_t rdpmc[RAWPMU_MAX_COUNTERS]; /* the ECX that reads each */
	struct rawpmu_claim claim;
	bool has_claim; /* the mapping holds the claim, which therefore outlives .device */
	struct kept_descriptor device;

	/* perf may move its counters at any time, and says in a mapped page where each one is. */
	bool is_perf;
	void *pages[RAWPMU_MAX_COUNTERS];
	unsigned int page_count;
	uint64_t readable; /* the counters on which rdpmc cannot fault; fixed ones from bit 32 */
};

/* The mask for a counter of @width bits. It has at most 63, since a count is signed. */
static inline uint64_t width_mask(unsigned int width)
{
	return BIT(MIN(width, 63)) - 1;
}

/* Fails with ENODEV, and says what to do, if @cpu has no counters. */
int require_pmu(const struct cpu *cpu, struct rawpmu_error *error);
/*
 * Gives each requested event a counter from @set, after removing the optional events for which
 * there is no room. @assignments needs RAWPMU_MAX_COUNTERS elements.
 */
int assign_events(const struct counter_request *request, struct counter_set set,
		  struct assignment *assignments, struct rawpmu_error *error);

#endif
