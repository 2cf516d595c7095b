/* SPDX-License-Identifier: MIT */
/*
 * This process's files in the rings' directory. Those that no recorder awaits are removed at exit.
 */
#ifndef PROBE_RECORDER_OWN_FILES_H
#define PROBE_RECORDER_OWN_FILES_H

#include "common/format/ring.h"

struct own_file {
	struct own_file *next, **link;
	struct ring_name name;
	uint64_t process; /* for ring.process */
	size_t directory_length;
	char path[]; /* absolute, since the program may change its directory */
};

/* If this is set, exit() makes no system call for the files, and they stay as after a crash. */
extern bool own_files_stay_at_exit;

/* Creates an empty file with a ring's name. Returns its descriptor, or -1 with errno set. */
int own_file_create(struct own_file **file);
/* Frees @file, and removes it unless it is @worth_saving and a recorder awaits it. */
void own_file_release(struct own_file *file, bool worth_saving);
/* Tells this process's recorders, now and later, that passes are being lost, and why. */
void report_loss(const char *reason);
/* Whether a recorder awaits this process's rings. */
bool is_being_recorded(void);
/* Removes the rings that were spared for crashed processes. Only the first call can return true. */
bool evict_dead_processes(void);

#endif
