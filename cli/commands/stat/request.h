/* SPDX-License-Identifier: MIT */
/* What the user asked of stat. */
#ifndef CLI_COMMANDS_STAT_REQUEST_H
#define CLI_COMMANDS_STAT_REQUEST_H

#include "os/cpu_mask.h"

/* From BY_CORE on, a group is several CPUs, and its rows say how many. */
enum grouping {
	BY_NOTHING,
	BY_THREAD,
	BY_CPU,
	BY_CORE,
	BY_CACHE,
	BY_CLUSTER,
	BY_DIE,
	BY_SOCKET,
	BY_NODE
};

enum { UNTIL_ENABLED = -1 };

struct stat_request {
	/* What to count. */
	char *events, *metrics; /* NULL if none was named */
	int detail; /* how often -d was given */
	int topdown_level;
	bool no_defaults;
	unsigned int modes; /* of every event, or 0 to leave that to each */

	/* Where. With none of these, it is the command, wherever that runs. */
	bool of_cpus;
	struct cpu_mask cpus;
	pid_t *tasks; /* processes, or threads if .of_threads */
	size_t task_count;
	bool of_threads;
	int pin; /* or ANY_CPU */
	char **cgroups; /* Each is counted on all of .cpus. */
	size_t cgroup_count;
	bool no_inherit;

	/* How. */
	unsigned int runs;
	bool forever; /* Each run has its own report, until stat is told to stop. */
	int delay_ms; /* or UNTIL_ENABLED */
	unsigned int interval_ms, interval_count, timeout_ms; /* 0 for none */
	const char *control, *pre, *post;
	bool exact, compare, sync, unscaled;

	/* The report. */
	enum grouping grouping;
	int cache_level; /* for BY_CACHE; 0 for the last */
	const char *separator, *output;
	int log_fd; /* 0 for none */
	bool json, perf_json;
	bool append, quiet, verbose, plain_numbers, metric_only, hide_zeros, merge_hybrid;
	bool list_runs, summary, unmarked_summary, clear_screen;
};

/* Whether the report is perf's CSV or JSON, and so holds nothing but rows. */
static inline bool prints_rows(const struct stat_request *request)
{
	return request->separator || request->perf_json;
}

#endif
