/* SPDX-License-Identifier: MIT */
/* Moves passes from the rings to the output, whichever programs they come from. */
#ifndef CLI_COMMANDS_RECORD_SAVING_H
#define CLI_COMMANDS_RECORD_SAVING_H

#include "commands/record/totals.h"
#include "os/rings.h"

/* A reader of the rings that the request names, with @recording as its data. */
struct live reader_for(struct recording *recording);
/* Returns how long to wait before the next call. */
double save_passes(struct recording *recording, struct live *live, struct pace *pace);
/* Closes @live, and keeps what it has to say. */
void stop_reading(struct recording *recording, struct live *live);

#endif
