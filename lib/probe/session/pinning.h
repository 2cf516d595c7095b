/* SPDX-License-Identifier: MIT */
/* Pins the thread that opens a session. */
#ifndef PROBE_SESSION_PINNING_H
#define PROBE_SESSION_PINNING_H

#include "common/support/base.h"

/*
 * Moves the calling thread to the CPU that RAWPMU_PINS gives its name, or else to the one that
 * @opts asks for, if any. Sets *@moved if it has changed the affinity.
 */
int pin_calling_thread(const struct rawpmu_opts *opts, bool *moved, struct rawpmu_error *error);

#endif
