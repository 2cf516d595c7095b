/* SPDX-License-Identifier: MIT */
/* Every command, for main() and for the program that writes the man pages and the completion. */
#ifndef CLI_COMMAND_TABLE_H
#define CLI_COMMAND_TABLE_H

#include "options/command.h"

extern const struct command bench_command, ctl_command, diff_command, doctor_command,
	explain_command, export_command, list_command, plan_command, profile_command,
	record_command, report_command, selftest_command, stat_command, top_command;

/* In the order of `rawpmu --help`. It ends with NULL. */
extern const struct command *const commands[];
/* The texts of `rawpmu --help` itself. */
extern const struct command overview;

#endif
