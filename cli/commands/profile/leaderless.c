// SPDX-License-Identifier: MIT
#include "commands/profile/leaderless.h"
#include "analysis/profile/perf_file.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <dirent.h>
#include <stdio.h>

enum { MOST_MAPS_BYTES = 64 << 20 };
/* Room for the fields that end a record, so that its time reads as 0 under any layout. */
enum { TRAILER_BYTES = 48 };

static bool thread_lives(pid_t pid, pid_t thread)
{
	char line[512];
	const char *state;

	read_setting(line, sizeof(line), "/proc/%d/task/%d/stat", pid, thread);
	state = strrchr(line, ')');
	return state && !strchr("ZX", state[2]);
}

pid_t living_thread(pid_t pid)
{
	SCOPED_TEXT(path, format_text("/proc/%d/task", pid));
	DIR *threads = thread_lives(pid, pid) ? NULL : opendir(path);
	pid_t found = pid;
	uint64_t thread;

	for (struct dirent *entry; threads && found == pid && (entry = readdir(threads));)
		if (parse_unsigned(entry->d_name, 10, &thread) && thread_lives(pid, (pid_t)thread))
			found = (pid_t)thread;
	if (threads)
		closedir(threads);
	return found;
}

char *read_mappings(pid_t pid)
{
	SCOPED_TEXT(path, format_text("/proc/%d/task/%d/maps", pid, living_thread(pid)));
	char *text = NULL;

	return read_text_file(path, MOST_MAPS_BYTES, &text, NULL) ? NULL : text;
}

/* The line is START-END PERMISSIONS OFFSET DEVICE INODE PATH. Returns the bytes written. */
static size_t write_mapping(FILE *out, pid_t pid, char *line)
{
	static const char zeros[8 + TRAILER_BYTES];
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, offset;
	} record = { .header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 0 },
		     .pid = pid,
		     .tid = pid };
	char *fields[5];
	const char *path;
	size_t padding;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line || !strchr(fields[1], 'x'))
		return 0;
	path = *skip_space(line) ? skip_space(line) : "//anon";
	record.start = strtoull(fields[0], &line, 16);
	record.size = strtoull(line + 1, NULL, 16) - record.start;
	record.offset = strtoull(fields[2], NULL, 16);
	padding = sizeof(zeros) - strlen(path) % 8;
	record.header.size = sizeof(record) + strlen(path) + padding;
	fwrite(&record, sizeof(record), 1, out);
	fputs(path, out);
	fwrite(zeros, padding, 1, out);
	return record.header.size;
}

void append_mappings(const char *samples, pid_t pid, char *mappings)
{
	FILE *out = fopen(samples, "ae");
	uint64_t bytes = 0;

	for (char *line; out && (line = strsep(&mappings, "\n"));)
		bytes += write_mapping(out, pid, line);
	if (!out || !fwrite(&bytes, sizeof(bytes), 1, out) || fputs(ADDED_RECORDS_MAGIC, out) < 0 ||
	    (ferror(out) | fclose(out)))
		die(STATUS_UNMEASURED, "cannot write %s: %s", samples, errno_text(errno));
}
