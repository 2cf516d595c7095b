/* SPDX-License-Identifier: MIT */
/* A process whose main thread has exited: the kernel shows its memory only through the others. */
#ifndef CLI_COMMANDS_PROFILE_LEADERLESS_H
#define CLI_COMMANDS_PROFILE_LEADERLESS_H

#include <sys/types.h>

/* Returns @pid itself if its main thread lives, or if no thread does. */
pid_t living_thread(pid_t pid);
/* Returns the process's mappings as /proc lists them, or NULL. The caller frees the text. */
char *read_mappings(pid_t pid);
/* perf finds no mappings for such a process, so this appends them to its finished file. */
void append_mappings(const char *samples, pid_t pid, char *mappings);

#endif
