/* SPDX-License-Identifier: MIT */
/* What `record` says when it ends. */
#ifndef CLI_COMMANDS_RECORD_TOTALS_H
#define CLI_COMMANDS_RECORD_TOTALS_H

#include "commands/record/output.h"
#include "commands/record/shortfalls.h"
#include "commands/record/threads.h"
#include "commands/record/turns.h"
#include "hooking/hooking.h"

struct recording {
	const struct record_request *request;
	struct capture_output output;
	unsigned int runs; /* How many were started. */
	uint64_t earlier; /* Passes that the rings had before the first that could be saved. */
	uint64_t settling; /* Passes that a survey left out, just after its changes of events. */
	bool is_post_mortem;
	struct buffer losses; /* A line for each reason why an unknown number of passes is lost. */
	struct shortfalls shortfalls;
	struct survey_progress survey;
	struct turns turns;
	struct named_threads threads;
	struct hooking *hooking; /* NULL without --function. */
	bool command_ran;
};

/* Warns of everything that is missing from the capture. */
void warn_of_losses(struct recording *recording);
void print_totals(const struct recording *recording);
void json_totals(const struct recording *recording);

#endif
