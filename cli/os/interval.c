// SPDX-License-Identifier: MIT
#include "os/interval.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/rings.h"

#include <sys/mman.h>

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
	save_clock(&writer);
	writer_finish(&writer);
	if (writer.failure)
		die(STATUS_UNMEASURED, "cannot keep the passes in memory: %s",
		    errno_text(writer.failure));
	if (capture_open(capture, fd, "the live passes", &error))
		die_of(&error);
}
