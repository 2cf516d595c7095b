/* SPDX-License-Identifier: MIT */
/*
 * How a program knows that a recorder awaits its rings, and so must leave them when they end. The
 * recorder locks a file beside the rings. Unlike a pid, that means the same in every namespace.
 */
#ifndef COMMON_FORMAT_PRESENCE_H
#define COMMON_FORMAT_PRESENCE_H

#include "common/format/ring.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* The recorder of all a user's programs gives this mode bit to a ring that it is done with. */
#define MODE_DONE_WITH S_IXUSR

enum presence {
	PRESENCE_RECORDER, /* of a command; the number is the one in its rings' names */
	PRESENCE_WATCHER, /* of a running process, shared by all its recorders; the number is the
			     pid */
	PRESENCE_ALL, /* of all a user's programs; the number is the user's */
};

/* Returns false if the path is too long. */
bool presence_path(char path[PATH_MAX], const char *directory, enum presence kind, pid_t number);
bool is_presence_name(const char *name);
/* Whether a recorder of this user's, or of root's, holds that file. */
bool is_present(const char *directory, enum presence kind, pid_t number);
/* Whether any recorder awaits a ring of this user's that has that name, and that @mode. */
bool ring_is_awaited(const char *directory, struct ring_name name, mode_t mode);
/* Removes the file at @path, which is relative to @directory, unless a recorder holds it. */
void presence_remove(int directory, const char *path);
/*
 * Where a program tells its recorder that it cannot see the recorder's directory. The socket is
 * abstract, so it needs no file system. Returns the size of the address.
 */
socklen_t recorder_address(struct sockaddr_un *address, pid_t number);

#endif
