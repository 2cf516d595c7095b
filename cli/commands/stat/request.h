/* SPDX-License-Identifier: MIT */
/* What the user asked of stat. */
#ifndef CLI_COMMANDS_STAT_REQUEST_H
#define CLI_COMMANDS_STAT_REQUEST_H

#include "os/cpu_mask.h"

enum grouping { BY_NOTHING, BY_CPU, BY_CORE, BY_SOCKET };

struct stat_request {
	/* What to count. */
	char *events, *metrics; /* NULL if none was named */
	int detail; /* how often -d was given */
	int topdown_level;

	/* Where. With none of these, it is the command, wherever that runs. */
	bool of_cpus;
	struct cpu_mask cpus;
	pid_t pid;
	int pin; /* or ANY_CPU */

	/* How. */
	unsigned int runs;
	double interval; /* in seconds, or 0 */
	bool exact, compare;

	/* The report. */
	enum grouping grouping;
	const char *separator, *output;
	bool json;
};

#endif
