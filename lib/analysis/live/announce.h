/* SPDX-License-Identifier: MIT */
/* The recorder's side of common/format/presence.h. With it, no ring can end unseen. */
#ifndef ANALYSIS_LIVE_ANNOUNCE_H
#define ANALYSIS_LIVE_ANNOUNCE_H

#include "analysis/live/live.h"

#include <sys/stat.h>

/*
 * Makes process live.pid leave its rings when they end. If that is 0, it does so for a command, and
 * sets live.recorder to the number that the command must be given. A failure is added to the
 * losses. With live.all it does so for all the user's programs.
 */
void live_announce(struct live *live);
/* Adds to the losses what programs have reported, and anything that has undone the announcement. */
void live_hear_losses(struct live *live);
/* Whether a ring with this name and @status must be left for a recorder other than @live. */
bool another_recorder_awaits(const struct live *live, struct ring_name name,
			     const struct stat *status);
/* Whether another recorder of all the user's programs is running. */
bool has_rival(const struct live *live);
/* From now on, programs remove their own rings. @live need not have been announced. */
void live_withdraw(struct live *live);

#endif
