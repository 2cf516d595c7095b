/* SPDX-License-Identifier: MIT */
/* The thread that answers the command's processes, so that the rings are drained meanwhile. */
#ifndef CLI_HOOKING_SERVER_H
#define CLI_HOOKING_SERVER_H

#include "hooking/conversation.h"

#include <poll.h>

enum { WATCHED_STOP, WATCHED_LISTENER, FIRST_CALLER, MOST_WATCHED = FIRST_CALLER + 64 };

struct server {
	struct hooker *hooker;
	pthread_t thread;
	/* The callers are those that have not yet said hello, with the oldest first. */
	struct pollfd watched[MOST_WATCHED];
	size_t watched_count;
	double remind_at; /* when to mention the functions that are still unseen, or 0 */
	bool has_reminded;
};

/* These two exit if they fail. Callers wait while the server is open and not started. */
void server_open(struct server *server, struct hooker *hooker);
/* The hooker is the thread's until server_stop(), but for its shared losses and its board. */
void server_start(struct server *server);
void server_stop(struct server *server);
/* Callers then go on unhooked. */
void server_close(struct server *server);

#endif
