/* SPDX-License-Identifier: MIT */
/*
 * The messages of a flow that wait in one queue are slow for one reason, so they are one piece of
 * evidence. A spell is a run of slow messages, each of which begins before the last has ended.
 */
#ifndef ANALYSIS_PATTERNS_SPELLS_H
#define ANALYSIS_PATTERNS_SPELLS_H

#include "analysis/stats/sample.h"

/* Leaves only the first message of each spell in the tail, and the rest out of every search. */
void keep_starts_of_spells(struct pass_sample *sample);

#endif
