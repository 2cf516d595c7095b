/* SPDX-License-Identifier: MIT */
/* Each thread's session and regions, which are made at its first call of each function. */
#ifndef HOOK_ENGINE_SESSIONS_H
#define HOOK_ENGINE_SESSIONS_H

#include "hook/engine/shelter.h"

/* Notes which process this is, at its start and in a forked child. */
void sessions_start(void);
/* Whether this is a child of vfork, which has borrowed its parent's memory. */
bool is_spawning(void);
/*
 * Gives the thread a region for the struct site at @data, or marks that function as unmeasured. In
 * a child of vfork it does neither.
 */
sheltered_function open_region;

#endif
