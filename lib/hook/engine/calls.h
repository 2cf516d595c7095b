/* SPDX-License-Identifier: MIT */
/*
 * The beginning and the end of any call that the stub does not deal with itself. The program's
 * vector and x87 registers are live, so this code is compiled to use none, and calls libc only from
 * the shelter.
 */
#ifndef HOOK_ENGINE_CALLS_H
#define HOOK_ENGINE_CALLS_H

#include "hook/call.h"

const void *call_begin(struct call *call);
void call_end(struct call *call);

#endif
