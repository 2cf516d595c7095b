// SPDX-License-Identifier: MIT
#include "os/rings.h"
#include "analysis/live/control.h"
#include "common/support/text.h"
#include "os/avoid_cpu.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/file_limit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define SCAN_EVERY 0.01
#define LONGEST_PAUSE 0.01
#define SHORTEST_PAUSE 0.0001

void report_problem(struct live *live)
{
	if (live->problem.code)
		warn("%s", live->problem.text);
	live->problem.code = 0;
}

unsigned int scan_rings(struct live *live)
{
	unsigned int added;

	/* The limit stays while a command is recorded, since its later runs would inherit it. */
	if (!live->scanned && !live->recorder)
		allow_many_files();
	added = live_scan(live);
	report_problem(live);
	for (size_t i = 0; added && i < live->count; i++)
		if (live->rings[i]->ring && live->rings[i]->stream.pinned && !live->rings[i]->ended)
			stay_off_cpu(live->rings[i]->stream.cpu.number);
	return added;
}

void require_rings(struct live *live)
{
	scan_rings(live);
	if (live->usable)
		return;
	if (!live->pid)
		die(STATUS_UNMEASURED, "no program of yours has a region: there is no ring in %s",
		    ring_directory());
	if (!process_lives(live->pid))
		die(STATUS_UNMEASURED, "process %d is not running%s", live->pid,
		    live->with_dead ? ", and has left no ring" : "");
	die(STATUS_UNMEASURED,
	    "process %d has no ring that you can read in %s: it has not "
	    "called rawpmu_region(), or has another RAWPMU_RING_DIR",
	    live->pid, ring_directory());
}

double keep_up(struct live *live, struct capture_writer *writer, struct pace *pace)
{
	double fullest;

	if (seconds_now() - pace->scanned_at >= SCAN_EVERY) {
		pace->pause = scan_rings(live) ? SHORTEST_PAUSE : pace->pause;
		pace->scanned_at = seconds_now();
	}
	fullest = live_drain(live, writer);
	pace->pause = fullest > 0.1  ? pace->pause / 4 :
		      fullest < 0.03 ? pace->pause * 1.5 :
				       pace->pause;
	pace->pause = MAX(MIN(pace->pause, LONGEST_PAUSE), SHORTEST_PAUSE);
	return fullest > 0.25 ? 0 : pace->pause;
}

void capture_interval(struct live *live, double seconds, struct capture *capture)
{
	int fd = memfd_create("rawpmu", MFD_CLOEXEC);
	double end = seconds_now() + seconds;
	struct capture_writer writer;
	struct rawpmu_error error;
	struct pace pace = { 0 };

	if (fd < 0)
		die(STATUS_UNMEASURED, "cannot make a file in memory: %s", errno_text(errno));
	writer_start(&writer, fd);
	live_describe_again(live);
	for (;;) {
		double pause = keep_up(live, &writer, &pace), left = end - seconds_now();

		if (left <= 0 || stop_signal || writer.failure)
			break;
		sleep_for(MIN(pause, left));
	}
	writer_finish(&writer);
	if (writer.failure)
		die(STATUS_UNMEASURED, "cannot keep the passes in memory: %s",
		    errno_text(writer.failure));
	if (capture_open(capture, fd, "the live passes", &error))
		die_of(&error);
}

static enum status await_answer(const struct live *live, uint64_t tid, double deadline)
{
	static const char source[] = "RAWPMU_EVENTS: ";
	struct rawpmu_error answer;

	while (!live_read_answer(live, tid, &answer)) {
		if (seconds_now() >= deadline) {
			warn("thread %" PRIu64
			     " has not changed its events yet; it will before its next "
			     "recorded pass",
			     tid);
			return STATUS_INCONCLUSIVE;
		}
		sleep_for(0.002);
	}
	if (!answer.code)
		return STATUS_DONE;
	/* The library blames the environment variable, which this user never set. */
	warn("thread %" PRIu64 " keeps its events: %s", tid,
	     answer.text + (has_prefix(answer.text, source) ? strlen(source) : 0));
	return status_of(&answer);
}

enum status change_events(struct live *live, const char *events, double timeout)
{
	double deadline = seconds_now() + timeout;
	enum status status = STATUS_DONE;
	struct rawpmu_error error;

	if (live_request_events(live, events, &error))
		die_of(&error);
	for (size_t i = 0; i < live->count; i++) {
		enum status answer;

		if (!live_is_first_asked(live, i))
			continue;
		answer = await_answer(live, live->rings[i]->stream.tid, deadline);
		/* The first refusal decides, and outranks a thread that is only late. */
		if (answer != STATUS_DONE &&
		    (status == STATUS_DONE || status == STATUS_INCONCLUSIVE))
			status = answer;
	}
	return status;
}
