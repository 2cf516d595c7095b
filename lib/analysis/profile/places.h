/* SPDX-License-Identifier: MIT */
/* From an address in a process to a function and a line, following the mappings as they change. */
#ifndef CLI_PROFILE_PLACES_H
#define CLI_PROFILE_PLACES_H

#include "commands/profile/binary.h"

enum { BINARY_KERNEL, BINARY_UNKNOWN, NO_LINE = UINT32_MAX };

struct function {
	char *name; /* with no symbol, the binary's in brackets */
	uint32_t binary;
	bool named;
};

struct line {
	const char *file;
	int number;
	uint32_t function;
};

struct place {
	uint32_t function, line;
};

/* Each array is in the order of the numbering beside it. */
struct places {
	const struct perf_data *data;
	struct numbering pids, texts, paths, addresses, symbols, positions;
	struct process *processes;
	struct binary *binaries;
	struct place *of_address;
	struct function *functions;
	struct line *lines;
	uint32_t versions;
};

void places_init(struct places *places, const struct perf_data *data);
/* Takes in a record of the timeline that is no sample. */
void places_follow(struct places *places, size_t offset);
struct place place_of(struct places *places, uint32_t pid, uint64_t address, bool in_kernel);
void places_free(struct places *places);

#endif
