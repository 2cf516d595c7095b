/* SPDX-License-Identifier: MIT */
/* Opening the capture that the user named, and showing progress while it is read. */
#ifndef CLI_OS_CAPTURE_FILE_H
#define CLI_OS_CAPTURE_FILE_H

#include "analysis/capture/capture.h"

#define DEFAULT_CAPTURE "capture.rawpmu"

/* Exits if the file cannot be read, or has no pass of @region, which may be NULL for any. */
void open_capture(struct capture *capture, const char *path, const char *region);
/* Follows an analysis: takes the progress line off the terminal, and exits if @result is not 0. */
void check_reading(int result, const struct rawpmu_error *error);

#endif
