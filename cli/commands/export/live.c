// SPDX-License-Identifier: MIT
#include "commands/export/live.h"
#include "commands/export/openmetrics.h"
#include "options/query.h"
#include "os/capture_view.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/interval.h"
#include "os/output_file.h"
#include "os/rings.h"

/* Passes are totalled a second at a time, so that memory does not grow with the interval. */
void export_live(struct export *export, pid_t pid, double interval, const char *path)
{
	struct live live = { .pid = pid, .with_backlog = true };
	struct totals totals = { 0 };
	double due = 0;

	catch_stop_signals();
	if (pid || !interval)
		require_rings(&live);
	for (bool last = false; !last;) {
		struct capture_view view;
		struct capture capture;
		struct output output;

		capture_interval(&live, MIN(due - seconds_now(), 1), &capture);
		open_live_view(&view, &capture, &asked_query, export->region);
		export->capture = &capture;
		totals_add(&totals, export);
		close_view(&view, &capture);
		export->capture = NULL;
		last = !interval || stop_signal ||
		       (pid && !live.usable && !process_lives(pid));
		if (!last && seconds_now() < due)
			continue;
		due = seconds_now() + interval;
		output = output_open(path);
		totals_print(&totals, output.out);
		fflush(output.out);
		output_close(&output);
	}
	totals_free(&totals);
	live_close(&live);
}
