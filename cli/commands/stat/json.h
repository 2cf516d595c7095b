/* SPDX-License-Identifier: MIT */
/* The report as JSON. */
#ifndef CLI_COMMANDS_STAT_JSON_H
#define CLI_COMMANDS_STAT_JSON_H

#include "analysis/count/totals.h"
#include "commands/stat/job.h"
#include "view/json.h"

/* Writes one object, which has the hint and the notes too. */
void json_stat_totals(struct json *json, const char *key, const struct stat_job *job,
		      const struct run_totals *totals);

#endif
