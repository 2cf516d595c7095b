/* SPDX-License-Identifier: MIT */
/* Starts the command so that it, and the programs that it runs, load the hook and find us. */
#ifndef CLI_HOOKING_LAUNCH_H
#define CLI_HOOKING_LAUNCH_H

#include "options/functions.h"
#include "os/child.h"

struct launch {
	const char *name; /* the command's, without its folder */
	struct stat file; /* the command's, or zeros if it was not found */
	char socket[HOOK_WORD_BYTES + 1], token[HOOK_WORD_BYTES + 1];
};

/* Exits if @command cannot be hooked. Tells the specs of @request which files they mean. */
struct launch check_launch(const char *command, struct function_request *request);
/* As child_prepare(). The environment of this process, and so of its tools, stays as it was. */
struct child prepare_launch(const struct launch *launch, char **argv, int cpu);

#endif
