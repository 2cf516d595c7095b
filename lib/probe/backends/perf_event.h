/* SPDX-License-Identifier: MIT */
/* Our events as perf_event_open() wants them, and its refusals in words. */
#ifndef BACKENDS_PERF_EVENT_H
#define BACKENDS_PERF_EVENT_H

#include "common/events/event.h"

#include <linux/perf_event.h>
#include <sys/types.h>

void perf_describe(const struct cpu *cpu, const struct event *event, struct perf_event_attr *attr);
/* Returns the descriptor. ENODEV: there is no PMU. */
int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group, const char *name,
	      struct rawpmu_error *error);
bool perf_may_count_kernel(void);

#endif
