/* SPDX-License-Identifier: MIT */
/* Refuses what only perf does, and says how to ask perf for it. */
#ifndef CLI_COMMANDS_STAT_REFER_H
#define CLI_COMMANDS_STAT_REFER_H

#include "common/support/base.h"

/* Exits with status 2. The reason is followed by the user's command line, as one for perf. */
void refer_to_perf(const char *format, ...) PRINTF(1) __attribute__((noreturn));

#endif
