// SPDX-License-Identifier: MIT
#include "command_table.h"

const struct command *const commands[] = {
	&doctor_command,  &selftest_command, &list_command,   &plan_command,	&stat_command,
	&bench_command,	  &record_command,   &top_command,    &ctl_command,	&report_command,
	&explain_command, &diff_command,     &export_command, &profile_command, NULL,
};

const struct command overview = {
	.summary = "hardware counters for hot paths",
	.usage = "rawpmu COMMAND [OPTION...]",
	.description = "Hardware counters for code paths of nanoseconds to microseconds.",
	.epilogue =
		"Every command has --help. Exit status: 0 done; 1 a check failed or a regression was\n"
		"found; 2 bad usage or input; 3 could not measure; 4 inconclusive.",
};
