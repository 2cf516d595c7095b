/* SPDX-License-Identifier: MIT */
/* A seccomp filter may answer a system call that the program never makes by ending the process. */
#ifndef HOOK_ENGINE_SANDBOX_H
#define HOOK_ENGINE_SANDBOX_H

#include <stdbool.h>

/* Accepts the filters that the process has now, such as a container's. */
void accept_present_filters(void);
/* Notes that the program seems about to add one. Even asking the kernel is unsafe after that. */
void expect_filter(void);
bool filter_is_expected(void);
/* Whether a filter is expected, or the calling thread has gained one without warning. */
bool is_sandboxed(void);

#endif
