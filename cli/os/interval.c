// SPDX-License-Identifier: MIT
#include "os/interval.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/rings.h"

#include <sys/mman.h>

/* No ring is drained while a slice is read, so a small slice also means fewer drops. */
enum { LEAST_SLICE_BYTES = 2 << 20, BYTES_PER_DESCRIPTION_BYTE = 8 };

/* Each slice describes every ring again, which must stay a small part of the work. */
static bool is_full(const struct live *live, const struct capture_writer *writer)
{
	uint64_t room = LEAST_SLICE_BYTES;

	for (size_t i = 0; i < live->count; i++)
		room += BYTES_PER_DESCRIPTION_BYTE * live->rings[i]->stream.description_bytes;
	return writer->bytes >= room;
}

struct slice_end capture_slice(struct live *live, double due, struct capture *capture)
{
	int fd = memfd_create("rawpmu", MFD_CLOEXEC);
	struct capture_writer writer;
	struct rawpmu_error error;
	struct pace pace = { 0 };
	struct slice_end end;

	if (fd < 0)
		die(STATUS_UNMEASURED, "cannot make a file in memory: %s", errno_text(errno));
	writer_start(&writer, fd);
	live_describe_again(live);
	for (;;) {
		double pause;

		end.time = seconds_now();
		end.is_last = end.time >= due || stop_signal;
		pause = keep_up(live, &writer, &pace);
		if (end.is_last || writer.failure || is_full(live, &writer))
			break;
		sleep_for(MIN(pause, due - seconds_now()));
	}
	save_clock(&writer);
	writer_finish(&writer);
	if (writer.failure)
		die(STATUS_UNMEASURED, "cannot keep the passes in memory: %s",
		    errno_text(writer.failure));
	if (capture_open(capture, fd, "the live passes", &error))
		die_of(&error);
	return end;
}
