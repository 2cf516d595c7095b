/* SPDX-License-Identifier: MIT */
/* The sentences about a profile, which its text, its JSON and its page share. */
#ifndef CLI_VIEW_PROFILE_WORDING_H
#define CLI_VIEW_PROFILE_WORDING_H

#include "analysis/profile/tally.h"
#include "common/support/buffer.h"

/* Returns a line on the passes, if any, and one on each event's samples. The caller frees it. */
char *describe_profile(const struct profile *p);
/* Returns a sentence on how the tail differs from typical passes. The caller frees it. */
char *tail_verdict(const struct profile *p);
/* Adds a note for each reason to doubt the profile, and for each binary that lacks names. */
void add_profile_notes(const struct profile *p, struct buffer *notes);

#endif
