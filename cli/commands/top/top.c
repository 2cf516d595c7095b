// SPDX-License-Identifier: MIT
#include "commands/top/show.h"
#include "options/query.h"
#include "os/capture_view.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/interval.h"
#include "os/rings.h"

#include <stdio.h>

static struct {
	pid_t pid;
	double delay;
	uint64_t iterations;
	bool json;
} settings = { .delay = 1, .iterations = UINT64_MAX };

static const struct command_option options[] = {
	OPT_PID(&settings.pid, "only this process"),
	OPT_SECONDS('d', "delay", &settings.delay, "the interval (default: 1 s)"),
	OPT_NUMBER('n', "iterations", "COUNT", &settings.iterations, 1, INT32_MAX,
		   "stop after so many"),
	OPT_QUERY,
	OPT_FLAG(0, "json", &settings.json, "print a line of JSON for each interval"),
	OPT_END,
};

/* Shows the passes that were made since @start, and returns when the last of them were read. */
static double show_interval(struct live *live, double start)
{
	struct tally tally = { &asked_query, .lists_streams = settings.json };
	double due = seconds_now() + settings.delay;
	struct slice_end end;

	do {
		struct capture_view view;
		struct capture slice;

		end = capture_slice(live, due, &slice);
		open_live_view(&view, &slice, &asked_query, NULL);
		tally_add(&tally, &slice, &view);
		close_view(&view, &slice);
	} while (!end.is_last);
	if (settings.json)
		show_json(&tally, end.time - start);
	else
		show_table(&tally, end.time - start);
	fflush(stdout);
	tally_free(&tally);
	return end.time;
}

static bool should_stop(void)
{
	return stop_signal || ferror(stdout) || (settings.pid && !process_lives(settings.pid));
}

static int run(char **arguments)
{
	struct live live = { .pid = settings.pid };
	double last;

	refuse_arguments(arguments);
	catch_stop_signals();
	require_rings(&live);
	last = seconds_now();
	for (uint64_t i = 0; i < settings.iterations && !should_stop(); i++)
		last = show_interval(&live, last);
	live_close(&live);
	return STATUS_DONE;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch the regions of running programs",
	.usage =
		"rawpmu top [-p PID] [-d TIME] [-n COUNT] [--where CONDITION] [--by NAME] [--json]",
	.description =
		"Shows the passes of running programs, an interval at a time, until it is interrupted.",
	.options = options,
	.run = run,
};
