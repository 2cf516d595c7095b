/* SPDX-License-Identifier: MIT */
/* A survey of a running process, whose threads are asked for one set of events after another. */
#ifndef CLI_COMMANDS_RECORD_TURNS_H
#define CLI_COMMANDS_RECORD_TURNS_H

#include "commands/record/survey.h"

struct turns {
	struct survey_progress *survey;
	double duration; /* Of the whole recording, or 0 if that is not known. */

	unsigned int turn; /* The latest that was asked for. */
	size_t rings; /* How many were being read then. */
	double began, asked_at;
	double counting_since; /* 0 until the turn has a pass. */
};

/* Exits if no thread has counters. */
void require_counters(const struct live *live);
/* Whether the passes that @ring has now came too soon after a change to be saved. */
bool is_settling(const struct turns *turns, struct live_ring *ring);
/* Asks for the next turn if that is due. Call it after each drain of a writable @live. */
void take_turns(struct turns *turns, struct live *live);
/* Has each thread go back to the events that it had. Returns false if one will not. */
bool end_turns(pid_t pid);

#endif
