/* SPDX-License-Identifier: MIT */
/* What has become of each function, in all the processes so far, and what the user has been told.
 */
#ifndef CLI_HOOKING_OUTCOMES_H
#define CLI_HOOKING_OUTCOMES_H

#include "analysis/live/live.h"
#include "common/hooking/protocol.h"

#include <pthread.h>

struct outcomes {
	uint32_t hooked, refused; /* masks of those to which that has happened in any process */
	char *first_home[MOST_HOOKS]; /* the name of the first file in which each was hooked */
	struct buffer refusals[MOST_HOOKS]; /* lines that become losses if it is hooked elsewhere */
	struct buffer said;

	/* The serving thread has all of the above to itself, and shares the rest. */
	pthread_mutex_t lock;
	struct buffer losses;
};

/* Warns of each line of the text, unless that whole text has been said before. */
void say_once(struct outcomes *outcomes, const char *format, ...) PRINTF(2);
void note_hooked(struct outcomes *outcomes, unsigned int function, const char *file);
/* @reason is a clause. The user also sees @advice, which follows it and may have more lines. */
void note_refused(struct outcomes *outcomes, unsigned int function, const char *file,
		  const char *reason, const char *advice);
void note_missed_calls(struct outcomes *outcomes, const char *text);

/* For the recording thread: moves the losses that have been noted to @live. */
void hand_over_losses(struct outcomes *outcomes, struct live *live);
void outcomes_free(struct outcomes *outcomes);

#endif
