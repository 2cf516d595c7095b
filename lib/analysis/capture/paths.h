/* SPDX-License-Identifier: MIT */
/* From the files and folders that the user named to the files of one capture. */
#ifndef ANALYSIS_CAPTURE_PATHS_H
#define ANALYSIS_CAPTURE_PATHS_H

#include "analysis/capture/capture.h"

/* Fills in the capture's files: each once, examined, and in the order in which they were begun. */
int find_files(struct capture *capture, const char *const *paths, size_t count,
	       struct rawpmu_error *error);
/* Adds to the losses any files that a recorder made within the window, between two that are here.
 */
int note_missing_files(struct capture *capture, struct rawpmu_error *error);

#endif
