/* SPDX-License-Identifier: MIT */
/* Runs snippets in a child, so that one that crashes or hangs can be explained. */
#ifndef CLI_COMMANDS_BENCH_GUARD_H
#define CLI_COMMANDS_BENCH_GUARD_H

#include "commands/bench/program.h"

/*
 * Runs @work in a child, and returns its status. Exits, saying where, if one of the @count programs
 * crashes, ends the child, or takes over @timeout seconds in one call.
 */
int run_guarded(int (*work)(void *data), void *data, const struct program *programs, size_t count,
		const struct code_layout *layout, double timeout);

#endif
