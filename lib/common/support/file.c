// SPDX-License-Identifier: MIT
#include "common/support/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int fd, size_t limit, char **text, size_t *size)
{
	struct stat status;
	size_t capacity = 0, expected = fstat(fd, &status) ? 0 : (size_t)status.st_size;

	if (expected > limit)
		return -EFBIG;
	for (*size = 0; *size <= limit;) {
		ssize_t got;

		if (*size == capacity) {
			char *grown;

			capacity = capacity ? 2 * capacity : expected + 4096;
			grown = realloc(*text, capacity + 1);
			if (!grown)
				return -ENOMEM;
			*text = grown;
		}
		got = read(fd, *text + *size, capacity - *size);
		if (got < 0 && errno != EINTR)
			return errno ? -errno : -EIO;
		*size += MAX(got, 0);
		(*text)[*size] = 0;
		if (!got)
			return 0;
	}
	return -EFBIG;
}

/*
 * Converts UTF-16 text to ASCII in place and returns its new size; other text is left alone. A dump
 * that passed through PowerShell arrives as UTF-16.
 */
static size_t narrow_utf16(char *text, size_t size)
{
	bool little = !strncmp(text, "\xff\xfe", 2);
	size_t length = 0;

	if (!little && strncmp(text, "\xfe\xff", 2) != 0)
		return size;
	for (size_t i = 2; i + 1 < size; i += 2)
		text[length++] = (char)(text[i + little] ? '?' : text[i + !little]);
	text[length] = 0;
	return length;
}

int read_text_file(const char *path, size_t limit, char **text, struct rawpmu_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;
	size_t size = 0;

	*text = NULL;
	if (fd < 0)
		return fail(error, errno, "cannot open %s: %s", path, errno_text(errno));
	result = read_all(fd, limit, text, &size);
	close(fd);
	if (!result) {
		size = narrow_utf16(*text, size);
		if (strlen(*text) == size)
			return 0;
	}
	free(*text);
	*text = NULL;
	if (!result)
		return fail(error, EINVAL, "%s is not a text file", path);
	if (result == -EFBIG)
		return fail(error, EFBIG, "%s is larger than the limit of %zu KiB", path,
			    limit >> 10);
	return fail(error, -result, "cannot read %s: %s", path, errno_text(-result));
}

bool read_setting(char *line, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	ssize_t got = -1;
	int fd, length;

	va_start(arguments, path_format);
	length = vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);
	fd = (size_t)length < sizeof(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd >= 0) {
		got = read(fd, line, size - 1);
		close(fd);
	}
	line[MAX(got, 0)] = 0;
	line[strcspn(line, "\n")] = 0;
	return got >= 0;
}

long read_number_setting(long fallback, const char *path)
{
	char line[32], *end;
	long value;

	read_setting(line, sizeof(line), "%s", path);
	value = strtol(line, &end, 10);
	return end == line ? fallback : value;
}
