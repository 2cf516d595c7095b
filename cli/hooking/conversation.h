/* SPDX-License-Identifier: MIT */
/* One process's visit: it sends its files, and is told which of its functions to patch. */
#ifndef CLI_HOOKING_CONVERSATION_H
#define CLI_HOOKING_CONVERSATION_H

#include "hooking/files.h"
#include "hooking/outcomes.h"

/* What lasts from one conversation to the next. */
struct hooker {
	struct launch launch;
	struct known_files files;
	struct outcomes outcomes;
	char *unreadable; /* the first file that a process could not send, or NULL */
	int board;
	bool has_heard; /* Some process has started with the hook. */
	/* The command's process, for as long as ending it could cut no work short. Otherwise 0. */
	pid_t fresh_command;
	bool has_ended_command;
};

/* @hello has come from process @pid on @socket, with the right token. */
void converse(struct hooker *hooker, int socket, pid_t pid, const struct hook_hello *hello);
/* The mask of the functions that no process has had. */
uint32_t unseen_functions(const struct hooker *hooker);

#endif
