/* SPDX-License-Identifier: MIT */
/* Records a command that `record` starts. */
#ifndef CLI_COMMANDS_RECORD_RUNS_H
#define CLI_COMMANDS_RECORD_RUNS_H

#include "commands/record/saving.h"

/* Returns the status of the last run. */
int record_runs(struct recording *recording, char **command);

#endif
