/* SPDX-License-Identifier: MIT */
/* Decides which of the listed passes belong to the capture, and totals them. */
#ifndef ANALYSIS_CAPTURE_SETTLE_H
#define ANALYSIS_CAPTURE_SETTLE_H

#include "analysis/capture/reader.h"

/*
 * Gives each region its chunks, less the passes that lie outside the window or that an earlier
 * file has too. The streams must have their clocks.
 */
int settle_chunks(struct capture *capture, struct listing *listing, struct rawpmu_error *error);
/* Widens @covered to the start of the first listed pass, and the end of the last. */
int find_covered(struct capture *capture, struct listing *listing, struct window *covered,
		 struct rawpmu_error *error);

#endif
