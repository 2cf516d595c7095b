/* SPDX-License-Identifier: MIT */
/* Chooses what to count on each type of core. */
#ifndef CLI_COMMANDS_STAT_EVENTS_H
#define CLI_COMMANDS_STAT_EVENTS_H

#include "commands/stat/job.h"
#include "os/host.h"

bool asks_for_bandwidth(const struct stat_request *request);
/* Memory bandwidth is for each socket, unless the request says where or how to count. */
void imply_targets(struct stat_request *request);
/* Makes a kind for each type of core that will be counted. Exits on bad input. */
void choose_events(struct stat_job *job, const struct host *host);
/* NULL if @cpu's type has no kind. */
struct core_kind *kind_of(const struct counting *counting, const struct cpu *cpu);

#endif
