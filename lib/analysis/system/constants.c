// SPDX-License-Identifier: MIT
#include "analysis/system/constants.h"
#include "common/cpu/tsc.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CPU_PATH "/sys/devices/system/cpu/cpu"

/* For each count, the file in which a CPU lists those that it shares the thing with. */
static const char *const lists[][2] = {
	{ "#num_packages", "core_siblings_list" },
	{ "#num_dies", "die_cpus_list" },
	{ "#num_cores", "thread_siblings_list" },
	{ "#num_cpus_online", NULL },
	{ "#num_cpus", NULL },
};

/* Counts the online CPUs that are the first in their own @list, or all of them if that is NULL. */
static unsigned int count_first_cpus(const char *list)
{
	unsigned int count = 0;
	glob_t files = { 0 };
	char pattern[128];

	snprintf(pattern, sizeof(pattern), CPU_PATH "[0-9]*/topology/%s", list ?: "core_id");
	glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		count += !list || read_number_setting(-1, files.gl_pathv[i]) ==
					  strtol(files.gl_pathv[i] + strlen(CPU_PATH), NULL, 10);
	globfree(&files);
	return count;
}

unsigned int count_sockets(void)
{
	return count_first_cpus(lists[0][1]);
}

/* A formula divides a sum over sockets by these, so they are those of one line of the report. */
int host_constant(const struct catalog *catalog, const char *name, double *value,
		  struct rawpmu_error *error)
{
	const struct system *system = system_of(catalog);

	if (!system->pmu_directory)
		return fail(error, ENODEV, "%s is known only on the host itself", name);
	if (same_name(name, "#system_tsc_freq")) {
		*value = 1e3 * (double)tsc_measure_khz();
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (!same_name(name, lists[i][0]))
			continue;
		*value = (double)count_first_cpus(lists[i][1]) * system->sockets_in_a_line /
			 count_sockets();
		return *value > 0 ? 0 :
				    fail(error, EOPNOTSUPP,
					 "%s describes whole sockets: use -a, alone or with "
					 "--per-socket",
					 name);
	}
	return fail(error, ENOENT, "the constant %s is not known", name);
}

bool is_host_constant(const char *name)
{
	return is_listed("num_packages,num_dies,num_cores,num_cpus,num_cpus_online,smt_on,has_pmem,"
			 "system_tsc_freq,core_wide,target_cpu",
			 ',', name);
}
