// SPDX-License-Identifier: MIT
#include "hooking/server.h"
#include "hooking/absence.h"
#include "os/clock.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "os/messages.h"

#include <sys/eventfd.h>
#include <unistd.h>

/* A process that is stopped in mid-conversation keeps the others waiting for this long. */
enum { PATIENCE_SECONDS = 5 };
enum { REMINDER_SECONDS = 1 };

static void __attribute__((noreturn)) die_of_serving(int code)
{
	die(STATUS_UNMEASURED, "cannot listen for the command's processes: %s", errno_text(code));
}

static void watch(struct server *server, int fd)
{
	server->watched[server->watched_count++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void server_open(struct server *server, struct hooker *hooker)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int stop = eventfd(0, EFD_CLOEXEC);
	struct sockaddr_un address;
	socklen_t size = hook_address(&address, hooker->launch.socket);

	if (listener < 0 || stop < 0 || bind(listener, (struct sockaddr *)&address, size) ||
	    listen(listener, SOMAXCONN))
		die_of_serving(errno);
	*server = (struct server){ .hooker = hooker };
	watch(server, stop);
	watch(server, listener);
}

static void hang_up(struct server *server, size_t caller)
{
	struct pollfd *place = &server->watched[caller];

	close(place->fd);
	memmove(place, place + 1, (--server->watched_count - caller) * sizeof(*place));
}

static struct ucred peer_of(int socket)
{
	struct ucred peer = { .uid = (uid_t)-1 };

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

/* Anybody can connect and say nothing, so another user's callers are the first to make room. */
static void make_room(struct server *server)
{
	size_t caller = FIRST_CALLER;

	while (caller < MOST_WATCHED && peer_of(server->watched[caller].fd).uid == geteuid())
		caller++;
	if (caller == MOST_WATCHED)
		note_missed_calls(
			&server->hooker->outcomes,
			"too many processes had connected and not spoken, so one is not hooked");
	hang_up(server, caller < MOST_WATCHED ? caller : FIRST_CALLER);
}

static void accept_caller(struct server *server)
{
	int fd = accept4(server->watched[WATCHED_LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	/* With no descriptor to spare, the listener stays readable. */
	if (fd < 0) {
		sleep_for(0.01);
		return;
	}
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (server->watched_count == MOST_WATCHED)
		make_room(server);
	watch(server, fd);
}

/* The time that this takes says nothing of how much of the token was right. */
static bool is_valid(const struct hook_hello *hello, const char *token)
{
	unsigned int difference = *(const unsigned char *)&hello->is_start >> 1;

	for (size_t i = 0; i < HOOK_WORD_BYTES; i++)
		difference |= (unsigned char)(hello->token[i] ^ token[i]);
	return !difference;
}

/* The recording thread moves off each CPU that it finds to be measured. */
static void follow_recording_thread(void)
{
	struct cpu_mask mask = { 0 };

	if (!sched_getaffinity(getpid(), sizeof(mask), mask.sets))
		sched_setaffinity(0, sizeof(mask), mask.sets);
}

static void answer(struct server *server, int socket)
{
	struct hook_hello hello;

	if (recv(socket, &hello, sizeof(hello), MSG_DONTWAIT | MSG_TRUNC) != sizeof(hello) ||
	    !is_valid(&hello, server->hooker->launch.token))
		return;
	converse(server->hooker, socket, peer_of(socket).pid, &hello);
	if (!server->has_reminded && !server->remind_at)
		server->remind_at = seconds_now() + REMINDER_SECONDS;
}

/* A server may run for hours, and a typo should not take that long to show. */
static void remind(struct server *server)
{
	struct hooker *hooker = server->hooker;

	server->has_reminded = true;
	server->remind_at = 0;
	for_each_bit(function, hooker->has_ended_command ? 0 : unseen_functions(hooker)) {
		SCOPED_TEXT(text, explain_absence(&hooker->files, function, hooker->unreadable));

		warn("still waiting for '%s' to be loaded. So far, %s",
		     asked_functions.specs[function].text, text);
	}
}

static void *serve(void *data)
{
	struct server *server = data;
	struct pollfd *watched = server->watched;

	for (;;) {
		double wait = server->remind_at - seconds_now();
		int ready = poll(watched, server->watched_count,
				 server->remind_at ? (int)(MAX(wait, 0) * 1000) + 1 : -1);

		if (ready < 0)
			continue;
		if (watched[WATCHED_STOP].revents)
			return NULL;
		follow_recording_thread();
		for (size_t caller = server->watched_count; caller-- > FIRST_CALLER;) {
			if (!watched[caller].revents)
				continue;
			answer(server, watched[caller].fd);
			hang_up(server, caller);
		}
		/* The callers have been polled again by the time that one of them must make room.
		 */
		if (watched[WATCHED_LISTENER].revents && ready == 1)
			accept_caller(server);
		if (server->remind_at && seconds_now() >= server->remind_at)
			remind(server);
	}
}

void server_start(struct server *server)
{
	sigset_t all, before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	code = pthread_create(&server->thread, NULL, serve, server);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (code)
		die_of_serving(code);
}

void server_stop(struct server *server)
{
	int stop = server->watched[WATCHED_STOP].fd;

	eventfd_write(stop, 1);
	pthread_join(server->thread, NULL);
	eventfd_read(stop, &(eventfd_t){ 0 });
}

void server_close(struct server *server)
{
	while (server->watched_count)
		close(server->watched[--server->watched_count].fd);
}
