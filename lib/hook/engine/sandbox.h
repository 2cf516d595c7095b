/* SPDX-License-Identifier: MIT */
/* A seccomp filter may answer a system call that the program never makes by ending the process. */
#ifndef HOOK_ENGINE_SANDBOX_H
#define HOOK_ENGINE_SANDBOX_H

#include <stdbool.h>

/* Accepts the filters that the process has now, such as a container's. */
void accept_present_filters(void);
/* Whether the calling thread has gained a filter since then. */
bool is_sandboxed(void);

#endif
