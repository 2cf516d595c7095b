/* SPDX-License-Identifier: MIT */
/* `record --cpu NAME=N`: gives the command's threads their CPUs, and checks that they took them. */
#ifndef CLI_COMMANDS_RECORD_THREADS_H
#define CLI_COMMANDS_RECORD_THREADS_H

#include "analysis/capture/stream.h"
#include "common/cpu/pins.h"

/* All zeros is no list. */
struct named_threads {
	struct pins pins;
	bool taken[MOST_PINS];
	char *others; /* The names of the threads that made a region and were not in the list. */
};

/* Hands @list to the commands that are started from now on. Exits if it cannot be obeyed. */
void pin_named_threads(struct named_threads *threads, const char *list);
/* Moves this process off the list's CPUs. */
void leave_named_cpus(const struct named_threads *threads);
void note_named_thread(struct named_threads *threads, const struct stream *stream);
/* Warns of each item of the list that no thread has taken, and frees the rest. */
void finish_named_threads(struct named_threads *threads);

#endif
