/* SPDX-License-Identifier: MIT */
/* Keeps the OpenMetrics of running programs up to date. */
#ifndef CLI_COMMANDS_EXPORT_LIVE_H
#define CLI_COMMANDS_EXPORT_LIVE_H

#include "commands/export/export.h"

/* A @pid of 0 is every program, an @interval of 0 writes once, and a NULL @path is stdout. */
void export_live(struct export *export, pid_t pid, double interval, const char *path);

#endif
