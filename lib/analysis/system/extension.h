/* SPDX-License-Identifier: MIT */
/* Lets a catalog parse the events of `perf stat`: system events, and all of perf's modifiers. */
#ifndef ANALYSIS_SYSTEM_EXTENSION_H
#define ANALYSIS_SYSTEM_EXTENSION_H

#include "analysis/system/system.h"

/* Describes this host. A catalog is then extended by pointing it at .extension. */
void system_init(struct system *system);

#endif
