/* SPDX-License-Identifier: MIT */
/* The labels that perf gives to threads, CPUs and groups of CPUs. */
#ifndef CLI_COMMANDS_STAT_PLACES_H
#define CLI_COMMANDS_STAT_PLACES_H

#include "analysis/count/counting.h"
#include "commands/stat/request.h"

/* These leave the label empty unless the request's grouping sets the source apart. */
void label_cpu(struct source *source, const struct stat_request *request);
void label_thread(struct source *source, const struct stat_request *request, pid_t thread);

#endif
