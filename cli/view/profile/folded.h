/* SPDX-License-Identifier: MIT */
/* A profile's stacks in the form that flame-graph tools read: "outer;inner WEIGHT". */
#ifndef CLI_VIEW_PROFILE_FOLDED_H
#define CLI_VIEW_PROFILE_FOLDED_H

#include "analysis/profile/tally.h"

#include <stdio.h>

/* With several events, each stack starts with its event's name. */
void write_folded(FILE *out, const struct profile *p);

#endif
