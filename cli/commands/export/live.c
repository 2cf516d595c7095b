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

/* A series is never forgotten, so new names or values without end would fill the memory. */
enum { MOST_SERIES = 1000000 };

/* A slice lasts at most a second, so that the end of the process is soon noticed. */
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
		bool is_stopping = stop_signal;

		capture_slice(&live, MIN(due, seconds_now() + 1), &capture);
		open_live_view(&view, &capture, &asked_query, export->region);
		export->capture = &capture;
		totals_add(&totals, export);
		close_view(&view, &capture);
		export->capture = NULL;
		if (interval && totals.count > MOST_SERIES)
			die(STATUS_UNMEASURED,
			    "there are more than the limit of %d series: choose fewer with -p, "
			    "--region or --where",
			    MOST_SERIES);
		last = !interval || is_stopping || (pid && !live.usable && !process_lives(pid));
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
