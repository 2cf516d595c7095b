// SPDX-License-Identifier: MIT
#include "analysis/live/announce.h"
#include "common/format/presence.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* No pid is this large, so a pid plus a multiple of it is no other process's first choice. */
enum { PID_LIMIT = 1 << 22, MOST_TRIES = INT32_MAX / PID_LIMIT, MOST_MESSAGES_AT_ONCE = 64 };
/* Programs that have dropped their privileges must be able to test the lock. */
enum { MODE = 0644, OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

struct announcement {
	char path[PATH_MAX];
	int file, socket;
};

/* Returns 0 or an errno value. EEXIST means that another try may succeed. */
static int hold_file(struct announcement *a, enum presence kind, pid_t number)
{
	struct stat status;
	int code = EEXIST;

	if (!presence_path(a->path, ring_directory(), kind, number))
		return ENAMETOOLONG;
	a->file = open(a->path, OPEN_FLAGS | O_CREAT | O_EXCL, MODE);
	if (a->file >= 0)
		fchmod(a->file, MODE);
	else if (errno != EEXIST || kind == PRESENCE_RECORDER)
		return errno;
	else if ((a->file = open(a->path, OPEN_FLAGS)) < 0)
		return errno == ENOENT ? EEXIST : errno;
	/* A sweep may have taken the file for a dead recorder's before it was locked. */
	if (!fcntl(a->file, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }) &&
	    !fstat(a->file, &status) && status.st_nlink) {
		/* Programs heed only their own user's file, or root's. */
		if (kind != PRESENCE_ALL || !status.st_uid || status.st_uid == geteuid())
			return 0;
		code = EPERM;
	}
	close(a->file);
	return code;
}

/* An earlier recorder with this pid, as in a container that has restarted, may have left rings. */
static bool has_rings(pid_t recorder)
{
	DIR *directory = opendir(ring_directory());
	struct ring_name name;
	bool found = false;

	for (struct dirent *entry; directory && !found && (entry = readdir(directory));)
		found = ring_parse_name(entry->d_name, &name) && name.recorder == recorder;
	if (directory)
		closedir(directory);
	return found;
}

static int take_number(struct announcement *a, pid_t number)
{
	struct sockaddr_un address;
	socklen_t size = recorder_address(&address, number);
	int code = 0;

	if (has_rings(number))
		return EEXIST;
	a->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (bind(a->socket, (struct sockaddr *)&address, size) && errno == EADDRINUSE)
		code = EEXIST;
	code = code ? code : hold_file(a, PRESENCE_RECORDER, number);
	if (code && a->socket >= 0)
		close(a->socket);
	return code;
}

void live_announce(struct live *live)
{
	struct announcement *a = malloc(sizeof(*a));
	int code = a ? EEXIST : ENOMEM;

	live->recorder = live->pid || live->all ? 0 : getpid();
	for (int try = 0; try < MOST_TRIES && code == EEXIST; try++) {
		a->socket = -1;
		if (live->recorder)
			live->recorder = getpid() + try * PID_LIMIT;
		code = live->all ? hold_file(a, PRESENCE_ALL, (pid_t)geteuid()) :
		       live->pid ? hold_file(a, PRESENCE_WATCHER, live->pid) :
				   take_number(a, live->recorder);
	}
	if (!code) {
		live->announcement = a;
		return;
	}
	live_add_loss(live, "the recorder cannot make its file in %s, so rings may end unseen: %s",
		      ring_directory(), errno_text(code));
	free(a);
}

void live_hear_losses(struct live *live)
{
	const struct announcement *a = live->announcement;
	struct stat status;
	char reason[512];

	if (!a)
		return;
	if (!fstat(a->file, &status) && !status.st_nlink)
		live_add_loss(live, "something removed %s, so rings may end unseen", a->path);
	for (int i = 0; a->socket >= 0 && i < MOST_MESSAGES_AT_ONCE; i++) {
		ssize_t length = recv(a->socket, reason, sizeof(reason), 0);

		if (length < 0)
			break;
		live_add_loss(live, "%.*s", (int)length, reason);
	}
}

bool another_recorder_awaits(const struct live *live, struct ring_name name,
			     const struct stat *status)
{
	const char *directory = ring_directory();
	bool is_done_with = S_ISREG(status->st_mode) && status->st_mode & MODE_DONE_WITH;

	return (!live->recorder && is_present(directory, PRESENCE_RECORDER, name.recorder)) ||
	       (live->pid ? byte_is_locked(live->announcement->file, 0) :
			    is_present(directory, PRESENCE_WATCHER, name.pid)) ||
	       (!live->all && !is_done_with &&
		is_present(directory, PRESENCE_ALL, (pid_t)status->st_uid));
}

bool has_rival(const struct live *live)
{
	return live->all && live->announcement && byte_is_locked(live->announcement->file, 0);
}

void live_withdraw(struct live *live)
{
	struct announcement *a = live->announcement;

	if (!a)
		return;
	close(a->file);
	presence_remove(AT_FDCWD, a->path);
	if (a->socket >= 0)
		close(a->socket);
	free(a);
	live->announcement = NULL;
}
