/* SPDX-License-Identifier: MIT */
/* What each thread recorded less well than it was asked to. */
#ifndef CLI_COMMANDS_RECORD_SHORTFALLS_H
#define CLI_COMMANDS_RECORD_SHORTFALLS_H

#include "analysis/live/live.h"
#include "view/json.h"

struct shortfall {
	uint64_t pid, tid;
	char *text; /* A sentence without its subject, which is the thread. */
};

/* All zeros is none. */
struct shortfalls {
	bool events_were_asked_for; /* If not, a host that has no counters is nothing to warn of. */
	struct shortfall *list;
	size_t count;
};

/* For a ring that has been drained for the last time. */
void find_shortfalls(const struct live_ring *ring, struct shortfalls *all);
/* One warning for all the threads that have the same text. */
void warn_of_shortfalls(struct shortfalls *shortfalls);
void json_shortfalls(struct json *json, const char *key, const struct shortfalls *shortfalls);
void shortfalls_free(struct shortfalls *shortfalls);

#endif
