/* SPDX-License-Identifier: MIT */
/* What the user asked `record` for. */
#ifndef CLI_COMMANDS_RECORD_REQUEST_H
#define CLI_COMMANDS_RECORD_REQUEST_H

#include "common/support/buffer.h"

#include <sys/types.h>

/* When to begin another file, and how many to keep. 0 sets no limit. */
struct rotation {
	uint64_t bytes;
	double seconds;
	unsigned int keep;
};

struct record_request {
	const char *path;
	char *events;
	struct buffer pins;
	int cpu;
	pid_t pid;
	unsigned int runs, ring_mib, counters_per_pass, context;
	int64_t slower_than_ns;
	double duration;
	struct rotation rotation;
	bool all, snapshot, survey, json;
};

/* Reads a size or a time. Exits if @text is neither. */
void parse_rotation(const char *text, struct rotation *rotation);
/* Exits if the options do not go together. */
void check_request(const struct record_request *request, bool has_command);

#endif
