/* SPDX-License-Identifier: MIT */
/* Counts a CPU only while it runs the tasks of one control group. */
#ifndef CLI_COMMANDS_STAT_CGROUP_H
#define CLI_COMMANDS_STAT_CGROUP_H

#include "analysis/count/counting.h"

#include <linux/perf_event.h>

/* As perf_open(), for the CPU and the cgroup of @source. Exits if there is no such cgroup. */
int perf_open_in_cgroup(struct perf_event_attr *attr, const struct source *source, int leader,
			const char *name, struct rawpmu_error *error);

#endif
