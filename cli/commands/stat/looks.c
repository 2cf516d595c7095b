// SPDX-License-Identifier: MIT
/*
 * The kernel totals a thread's time in the run queue, but the total goes with the thread, and
 * leaves out a wait that has not ended. So this samples the threads' states. The looks grow further
 * apart, since each may disturb the program: there are about 30 in a second, and 70 in two minutes.
 */
#include "commands/stat/looks.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/clock.h"
#include "os/memory.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#define LEAST_INTERVAL 0.01
#define INTERVAL_OF_ELAPSED 0.125
enum { LEAST_LOOKS = 3, MOST_THREADS = 512, MOST_CHILDREN_BYTES = 8 * MOST_THREADS };

/* One thread that is ready decides for the whole program. */
enum finding { ASLEEP, HIDDEN, READY };

struct look {
	unsigned long long start_ticks;
	int threads_left;
	pid_t processes[MOST_THREADS]; /* The root, and then its known descendants. */
	size_t process_count;
};

/* Reads the state and the time of birth. False if the thread has gone. */
static bool read_state(pid_t pid, const char *thread, char *state, unsigned long long *born)
{
	enum { STATE_FIELD = 3, START_TIME_FIELD = 22 };
	char line[512];
	const char *at;

	read_setting(line, sizeof(line), "/proc/%d/task/%s/stat", pid, thread);
	at = strrchr(line, ')');
	if (!at || !at[1])
		return false;
	*state = at[2];
	for (int field = STATE_FIELD; at && field <= START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	*born = at ? strtoull(at, NULL, 10) : 0;
	return true;
}

/* Returns false if the thread may have children that were not added. */
static bool add_children(struct look *look, pid_t pid, const char *thread)
{
	char line[MOST_CHILDREN_BYTES], *end;

	read_setting(line, sizeof(line), "/proc/%d/task/%s/children", pid, thread);
	for (const char *at = line; look->process_count < MOST_THREADS; at = end) {
		pid_t child = (pid_t)strtol(at, &end, 10);

		if (end == at)
			return true;
		look->processes[look->process_count++] = child;
	}
	return false;
}

static enum finding look_at_process(struct look *look, pid_t pid)
{
	SCOPED_TEXT(path, format_text("/proc/%d/task", pid));
	bool is_root = pid == look->processes[0];
	DIR *threads = opendir(path);
	enum finding finding = threads || !is_root ? ASLEEP : HIDDEN;

	for (struct dirent *entry; threads && finding == ASLEEP && (entry = readdir(threads));) {
		unsigned long long born;
		char state;

		if (!is_digit(*entry->d_name) || !read_state(pid, entry->d_name, &state, &born))
			continue;
		if (!is_root && born < look->start_ticks)
			break;
		if (state == 'R')
			finding = READY;
		else if (--look->threads_left < 0 || !add_children(look, pid, entry->d_name))
			finding = HIDDEN;
	}
	if (threads)
		closedir(threads);
	return finding;
}

static enum finding take_look(const struct looks *looks)
{
	struct look look = { looks->start_ticks, MOST_THREADS, { looks->pid }, 1 };
	enum finding finding = ASLEEP;

	for (size_t i = 0; finding == ASLEEP && i < look.process_count; i++)
		finding = look_at_process(&look, look.processes[i]);
	/* A kernel can be built without the lists of children. */
	return finding == ASLEEP && access("/proc/thread-self/children", R_OK) ? HIDDEN : finding;
}

struct looks looks_start(pid_t pid, struct readiness *readiness)
{
	double now = seconds_now();
	double ticks = clock_seconds(CLOCK_BOOTTIME) * (double)sysconf(_SC_CLK_TCK);

	return (struct looks){ pid, now,      now, now + LEAST_INTERVAL, (unsigned long long)ticks,
			       0,   readiness };
}

double look_if_due(struct looks *looks, double seconds)
{
	struct readiness *readiness = looks->readiness;
	double now = seconds_now(), span = now - looks->latest;
	enum finding finding;

	if (!looks->pid)
		return seconds;
	if (now < looks->due)
		return MIN(seconds, looks->due - now);
	finding = take_look(looks);
	/* Once the answer cannot be had, more looks would only disturb the program. */
	if (finding == HIDDEN) {
		readiness->unknown = true;
		looks->pid = 0;
		return seconds;
	}
	readiness->seconds += span;
	readiness->squares += span * span;
	readiness->ready += finding == READY ? span : 0;
	looks->count++;
	looks->latest = now;
	looks->due = now + MAX(LEAST_INTERVAL, (now - looks->start) * INTERVAL_OF_ELAPSED);
	return MIN(seconds, looks->due - now);
}

void looks_finish(const struct looks *looks)
{
	if (looks->pid && looks->count < LEAST_LOOKS)
		looks->readiness->unknown = true;
}
