/* SPDX-License-Identifier: MIT */
/* Running ordinary C where a hooked function was called, which may be anywhere at all. */
#ifndef HOOK_ENGINE_SHELTER_H
#define HOOK_ENGINE_SHELTER_H

#include "hook/engine/state.h"

/* It is given the thread's state, and returns the state that the thread is to have afterwards. */
typedef struct thread *sheltered_function(struct thread *thread, const void *data);

/* Finds out how this CPU saves its registers. */
void shelter_prepare(void);
/*
 * Calls @work on a stack of its own, with signals and cancellation held off, and with the vector
 * and x87 state saved and reset. Returns false, having done nothing, if there was no memory.
 */
bool run_sheltered(sheltered_function *work, const void *data);

#endif
