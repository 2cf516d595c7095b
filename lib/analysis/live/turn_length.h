/* SPDX-License-Identifier: MIT */
/* How long a running process counts each set of a survey's events. All times are in seconds. */
#ifndef ANALYSIS_LIVE_TURN_LENGTH_H
#define ANALYSIS_LIVE_TURN_LENGTH_H

#include "common/support/base.h"

#define USUAL_TURN 1.0
/* Before a turn's passes are saved, the caches get this share of its length to warm up. */
#define SETTLING_SHARE 0.5

/* @duration is the whole survey's, or 0 if that is not known. */
double survey_turn_length(double elapsed, double duration, unsigned int sets, size_t rings);

#endif
