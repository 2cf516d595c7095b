// SPDX-License-Identifier: MIT
#include "os/capture_file.h"
#include "analysis/profile/perf_file.h"
#include "analysis/query/checks.h"
#include "common/support/text.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static struct {
	double started, shown;
	uint64_t bytes;
	bool on_screen;
} progress;

/* Progress is one line that changes on a terminal, and a line every five seconds in a log. */
static void show_progress(const struct capture *capture, size_t more_bytes)
{
	bool terminal = isatty(STDERR_FILENO);
	double now = seconds_now();
	char *path;

	progress.bytes += more_bytes;
	if (now - progress.started < 1 || now - progress.shown < (terminal ? 0.2 : 5))
		return;
	progress.shown = now;
	progress.on_screen = terminal;
	path = format_text("%s", capture->path);
	fprintf(stderr, "%sReading %s: %" PRIu64 " MiB so far%s", terminal ? "\r" : "",
		make_printable(path), progress.bytes >> 20, terminal ? "" : "\n");
	free(path);
}

void check_reading(int result, const struct rawpmu_error *error)
{
	if (progress.on_screen)
		fputs("\r\033[K", stderr);
	progress.on_screen = false;
	if (result)
		die_of(error);
}

struct capture_source source_of(char *const *arguments, const struct window_request *window)
{
	struct capture_source source = { arguments, 0, window };

	while (arguments[source.count])
		source.count++;
	return source;
}

static void refuse_samples(const char *path)
{
	if (is_perf_file(path))
		die(STATUS_USAGE,
		    "%s has perf's samples, and is no capture of passes: use `rawpmu profile -i %s`",
		    path, path);
}

void open_capture(struct capture *capture, struct capture_source source, const char *region)
{
	static const char *const default_path = DEFAULT_CAPTURE;
	struct rawpmu_error error;
	SCOPED_BUFFER(reason);
	SCOPED_BUFFER(loss);

	for (size_t i = 0; i < source.count; i++)
		refuse_samples(source.paths[i]);
	if (!source.count && access(DEFAULT_CAPTURE, F_OK) && is_perf_file("perf.data"))
		die(STATUS_USAGE, "there is no " DEFAULT_CAPTURE
				  ". For perf's samples, use `rawpmu profile -i perf.data`");
	if (capture_open_paths(capture,
			       source.count ? (const char *const *)source.paths : &default_path,
			       MAX(source.count, 1), source.window, &error))
		die_of(&error);
	progress.started = progress.shown = seconds_now();
	capture->progress = show_progress;
	add_loss_warning(&loss, capture);
	if (loss.length || loss.failed)
		warn("%.*s", (int)strcspn(buffer_text(&loss), "\n"), buffer_text(&loss));
	if (require_passes(capture, region, &reason))
		die(STATUS_UNMEASURED, "%s", buffer_text(&reason));
}
