/* SPDX-License-Identifier: MIT */
/* Finds the streams that continue one another. */
#ifndef ANALYSIS_CAPTURE_THREADS_H
#define ANALYSIS_CAPTURE_THREADS_H

#include "analysis/capture/capture.h"

/* Sets .thread, .earlier_passes and .thread_passes in every stream. */
int link_threads(struct capture *capture, struct rawpmu_error *error);

#endif
