// SPDX-License-Identifier: MIT
/* An event of our own would compete for the counters, so this reads the very events that sample. */
#include "commands/profile/watch.h"
#include "analysis/capture/capture.h"
#include "analysis/profile/coverage.h"
#include "os/file_limit.h"
#include "os/memory.h"
#include "os/messages.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_getfd
#define SYS_pidfd_open 434
#define SYS_pidfd_getfd 438
#endif

/* With this much coverage, no share of the profile is wrong by more than five points. */
#define ENOUGH_COVERAGE 0.95
/* What a session takes is just the code that is of interest, so less may be missing. */
#define ENOUGH_BESIDE_A_SESSION 0.99
/* Events that take turns get about equal time, and this much of that is enough. */
#define FAIR_PART 0.8
/* The same for a program that may also run on a type of core that is not sampled. */
#define ENOUGH_ON_ONE_CORE_TYPE 0.5
/* The NMI watchdog may have a counter, and so may the cycles that rank a session's passes. */
enum { SPOKEN_FOR = 2 };

static void watch_free(struct watch *watch)
{
	for_each_item(fd, watch->fds, watch->count)
		close(*fd);
	free(watch->fds);
	*watch = (struct watch){ 0 };
}

static bool is_perf_event(DIR *folder, const char *name)
{
	char target[32] = "";

	return readlinkat(dirfd(folder), name, target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, "anon_inode:[perf_event]");
}

struct watch watch_start(pid_t perf)
{
	SCOPED_TEXT(path, format_text("/proc/%d/fd", perf));
	int process = (int)syscall(SYS_pidfd_open, perf, 0), fd = 0;
	DIR *folder = process < 0 ? NULL : opendir(path);
	struct watch watch = { 0 };

	allow_many_files();
	for (struct dirent *entry; folder && fd >= 0 && (entry = readdir(folder));) {
		if (!is_perf_event(folder, entry->d_name))
			continue;
		fd = (int)syscall(SYS_pidfd_getfd, process, strtol(entry->d_name, NULL, 10), 0);
		if (fd >= 0)
			push(watch.fds, watch.count, fd);
	}
	if (fd < 0)
		watch_free(&watch);
	if (folder)
		closedir(folder);
	if (process >= 0)
		close(process);
	return watch;
}

/* The most counters that one of the program's sessions held; the module holds them all. */
static unsigned int counters_of_sessions(const char *passes)
{
	struct rawpmu_error error;
	struct capture capture;
	unsigned int most = 0;

	if (!capture_open(&capture, open(passes, O_RDONLY | O_CLOEXEC), passes, &error))
		for (size_t i = 0; i < capture.stream_count; i++)
			most = MAX(most, capture.streams[i]->perf ?
						 counted_events(&capture.streams[i]->layout) :
						 RAWPMU_MAX_COUNTERS);
	capture_close(&capture);
	return most;
}

/*
 * Sampled events that take turns lose time evenly, which biases nothing. A session takes its
 * counters from one thread or from one part of the run, so no loss is excused beside one that
 * could have left too few.
 */
static double least_coverage(const struct perf_events *events, unsigned int held, bool measured)
{
	unsigned int room = MAX(events->counters, SPOKEN_FOR + 1) - SPOKEN_FOR;
	double least = ENOUGH_COVERAGE;

	if (held > 1 && held + events->hardware_count >= events->counters)
		return ENOUGH_BESIDE_A_SESSION;
	if (!measured)
		return 0;
	if (events->hardware_count > room)
		least = FAIR_PART * room / events->hardware_count;
	return events->of_one_core_type ? least * ENOUGH_ON_ONE_CORE_TYPE : least;
}

static bool read_time(int fd, struct pair *time)
{
	enum { COUNT, ENABLED, RUNNING };
	uint64_t values[8];

	if (ioctl(fd, PERF_EVENT_IOC_ID, &time->key) ||
	    read(fd, values, sizeof(values)) <= (ssize_t)(RUNNING * sizeof(*values)))
		return false;
	time->value = values[RUNNING];
	return true;
}

void watch_finish(struct watch *watch, const struct perf_events *events, const char *samples,
		  const char *passes)
{
	struct pair *times = allocate(watch->count, sizeof(*times));
	struct coverage_footer footer = { .id_count = watch->count };
	FILE *out;

	for (size_t i = 0; i < watch->count; i++)
		if (!read_time(watch->fds[i], &times[i]))
			footer.id_count = 0;
	watch_free(watch);
	footer.least = least_coverage(events, counters_of_sessions(passes), footer.id_count);
	memcpy(footer.magic, COVERAGE_MAGIC, sizeof(footer.magic));
	out = fopen(samples, "ae");
	if (!out || fwrite(times, sizeof(*times), footer.id_count, out) != footer.id_count ||
	    !fwrite(&footer, sizeof(footer), 1, out) || fclose(out))
		die(STATUS_UNMEASURED, "cannot write %s: %s", samples, errno_text(errno));
	free(times);
}
