/* SPDX-License-Identifier: MIT */
/* Opening the capture that the user named, and showing progress while it is read. */
#ifndef CLI_OS_CAPTURE_FILE_H
#define CLI_OS_CAPTURE_FILE_H

#include "analysis/capture/capture.h"

#define DEFAULT_CAPTURE "capture.rawpmu"

/* The files and folders of one capture. With none, it is DEFAULT_CAPTURE. */
struct capture_source {
	char *const *paths;
	size_t count;
	const struct window_request *window; /* It may be NULL. */
};

/* Takes all the arguments as paths. */
struct capture_source source_of(char *const *arguments, const struct window_request *window);
/* Exits if the files cannot be read, or have no pass of @region, which may be NULL for any. */
void open_capture(struct capture *capture, struct capture_source source, const char *region);
/* Follows an analysis: takes the progress line off the terminal, and exits if @result is not 0. */
void check_reading(int result, const struct rawpmu_error *error);

#endif
