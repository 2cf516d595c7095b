/* SPDX-License-Identifier: MIT */
/* The PMUs that the kernel describes in sysfs, with their fields and the events that they name. */
#ifndef ANALYSIS_SYSTEM_PMUS_H
#define ANALYSIS_SYSTEM_PMUS_H

#include "common/support/base.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum { PMU_CONFIGS = 3, UNIT_SIZE = 32 };

struct pmu {
	char *path;
	const char *name; /* the end of .path */
	uint32_t type;
	char *cpumask; /* if it counts for many CPUs, the list of those that read it; or NULL */
};

/* All zeros is an empty list. */
struct pmu_list {
	struct pmu *pmus;
	size_t count;
};

/* An event that has a name. Its count is shown in .unit, after multiplying by .scale. */
struct pmu_alias {
	char terms[256], unit[UNIT_SIZE];
	double scale;
};

/* Adds every PMU in @directory but the cores'. The caller frees the list even after a failure. */
int pmu_list_read(struct pmu_list *list, const char *directory, struct rawpmu_error *error);
void pmu_list_free(struct pmu_list *list);

/* Whether @pattern names @pmu. As in perf, it may have wildcards, or lack uncore_ or the number. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* The length of a PMU's name without the number that tells it from others of its kind. */
size_t pmu_kind_length(const char *name);
bool pmus_are_of_one_kind(const char *a, const char *b);
bool pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *alias);
/* Puts @value into the bits of the field called @key. Fails with ENOENT if there is none. */
int pmu_set_field(const struct pmu *pmu, const char *key, uint64_t value,
		  uint64_t configs[PMU_CONFIGS], struct rawpmu_error *error);

#endif
