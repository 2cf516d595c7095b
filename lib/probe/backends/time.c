// SPDX-License-Identifier: MIT
/*
 * No counters, only the TSC. The events keep their numbers, and have no counts.
 *
 * perf advances the lock in a software event's page whenever it schedules the event's thread in.
 * That needs no PMU, so the lock serves as the upper half of the disturbance word. The lower half
 * is the member before it, which is always 0.
 */
#include "probe/backends/backend.h"
#include "probe/backends/perf_event.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { WORD_OFFSET = offsetof(struct perf_event_mmap_page, compat_version) };

static int map_switches(void *word_page, struct rawpmu_error *error)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	void *page;
	int fd, code;

	/* A filter may answer a system call with SIGSYS, as systemd's does by default. */
	if (prctl(PR_GET_SECCOMP) > 0)
		return fail(error, EPERM, "a seccomp filter might end the process for asking perf");
	fd = perf_open(&attr, 0, -1, -1, "context switches", error);
	if (fd < 0)
		return fd;
	/* The mapping keeps the event alive, so the session holds no descriptor. */
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	code = errno;
	close(fd);
	if (page == MAP_FAILED)
		return fail(error, code, CANNOT_MAP_PAGE, errno_text(code));
	/* Mapping straight over the word's page would leave a hole there if perf refused. */
	if (mremap(page, getpagesize(), getpagesize(), MREMAP_MAYMOVE | MREMAP_FIXED, word_page) !=
	    MAP_FAILED)
		return 0;
	code = errno;
	munmap(page, getpagesize());
	return fail(error, code, CANNOT_MAP_PAGE, errno_text(code));
}

static int time_start(struct counters *counters, const struct counter_request *request,
		      struct rawpmu_error *error)
{
	struct rawpmu_error reason;

	(void)error;
	/* Only the module can read the AMD MSR that makes lfence wait. Linux sets it at boot. */
	counters->weak_lfence = false;
	request->events->count = MIN(request->events->count, RAWPMU_MAX_COUNTERS);
	/* A session that lost another backend has its word where that backend wanted it. */
	if (counters->flags_known || request->word_offset != WORD_OFFSET)
		return 0;
	if (map_switches(request->word_page, &reason))
		buffer_add_note(request->notes, "context switches are not seen: %s", reason.text);
	else
		counters->flags_known = RAWPMU_PREEMPTED;
	return 0;
}

static void time_stop(struct counters *counters)
{
	(void)counters;
}

const struct backend time_backend = {
	.name = "time",
	.word_offset = WORD_OFFSET,
	.start = time_start,
	.stop = time_stop,
};
