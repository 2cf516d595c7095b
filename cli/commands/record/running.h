/* SPDX-License-Identifier: MIT */
/* Records programs that `record` has not started: one process, or all the user's. */
#ifndef CLI_COMMANDS_RECORD_RUNNING_H
#define CLI_COMMANDS_RECORD_RUNNING_H

#include "commands/record/saving.h"

void record_running(struct recording *recording);
/* Saves what their rings hold now, and leaves the rings as they are. */
void record_snapshot(struct recording *recording);

#endif
