/* SPDX-License-Identifier: MIT */
/* Sorts a capture's streams into regions. */
#ifndef ANALYSIS_CAPTURE_REGIONS_H
#define ANALYSIS_CAPTURE_REGIONS_H

#include "analysis/capture/capture.h"

/* Finds or makes the stream's region, and gives its events and values their places there. */
int add_to_region(struct capture *capture, struct stream *stream, struct rawpmu_error *error);
/* Fills in every region's .members, once all the passes have been counted. */
int list_members(struct capture *capture, struct rawpmu_error *error);

#endif
