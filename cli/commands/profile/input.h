/* SPDX-License-Identifier: MIT */
/* Opens the samples, and has perf do what only it can: decode traces and jitdumps, and unwind. */
#ifndef CLI_COMMANDS_PROFILE_INPUT_H
#define CLI_COMMANDS_PROFILE_INPUT_H

#include "analysis/profile/unwound.h"
#include "common/support/buffer.h"

struct input {
	struct perf_data data;
	struct unwound unwound;
	FILE *copy; /* of a pipe, or as perf rewrote it; NULL if the file itself is read */
};

/* @path may be a pipe, or "-" for standard input. Exits if it cannot be read. */
void input_open(struct input *input, const char *path);
/* Runs perf where the samples need it. What could not be done gets a note. */
void input_complete(struct input *input, struct buffer *notes);
void input_close(struct input *input);

#endif
