// SPDX-License-Identifier: MIT
#include "commands/record/parts.h"
#include "analysis/capture/format.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

void prepare_folder(const char *folder)
{
	SCOPED_TEXT(path, format_text("%s/", folder));

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		if (mkdir(path, 0777) && errno != EEXIST && access(path, F_OK))
			die(STATUS_USAGE, "cannot make the folder %s: %s", path, errno_text(errno));
	}
	if (!*folder || access(path, R_OK | W_OK | X_OK))
		die(STATUS_USAGE, "cannot write files in %s: %s", folder,
		    errno_text(*folder ? errno : ENOENT));
}

static char *path_of(const struct parts *parts, uint64_t number)
{
	return format_text("%s/%s%06" PRIu64 CAPTURE_EXTENSION, parts->folder, parts->prefix,
			   number);
}

static int ascending(const void *first, const void *second)
{
	uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;

	return (a > b) - (a < b);
}

/* Only a name that this would give is taken for a part's, so no other file is ever removed. */
static uint64_t *list_numbers(const struct parts *parts, size_t *count)
{
	DIR *folder = opendir(parts->folder);
	uint64_t *numbers = NULL;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *name = entry->d_name;
		uint64_t number =
			strtoull(name + MIN(strlen(parts->prefix), strlen(name)), NULL, 10);
		SCOPED_TEXT(path, path_of(parts, number));

		if (number < INT64_MAX && !strcmp(strrchr(path, '/') + 1, name))
			push(numbers, *count, number);
	}
	if (folder)
		closedir(folder);
	if (numbers)
		qsort(numbers, *count, sizeof(*numbers), ascending);
	return numbers;
}

/* Another recorder may be writing it, and someone may have given a file of their own such a name.
 */
static void remove_old(struct parts *parts, uint64_t number)
{
	SCOPED_TEXT(path, path_of(parts, number));
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	char magic[sizeof(CAPTURE_MAGIC)] = "";

	if (fd < 0)
		return;
	if ((!flock(fd, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK) &&
	    read(fd, magic, strlen(CAPTURE_MAGIC)) >= 0 &&
	    !strncmp(magic, CAPTURE_MAGIC, strlen(magic))) {
		if (unlink(path))
			warn("cannot remove %s: %s", path, errno_text(errno));
		else
			parts->removed++;
	}
	close(fd);
}

int open_next_part(struct parts *parts)
{
	size_t count = 0;
	uint64_t *numbers = list_numbers(parts, &count);
	int fd;

	for (size_t i = 0; i < count; i++) {
		if (parts->keep && count - i >= parts->keep)
			remove_old(parts, numbers[i]);
		parts->number = MAX(parts->number, numbers[i]);
	}
	free(numbers);
	do {
		SCOPED_TEXT(path, path_of(parts, ++parts->number));

		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	} while (fd < 0 && errno == EEXIST);
	if (fd >= 0)
		flock(fd, LOCK_EX | LOCK_NB);
	return fd;
}

void remove_last_part(const struct parts *parts)
{
	SCOPED_TEXT(path, path_of(parts, parts->number));

	unlink(path);
}
