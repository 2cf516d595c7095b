// SPDX-License-Identifier: MIT
#include "analysis/count/schedule.h"

double follow_run(const struct schedule_ops *ops, void *context, double start, double interval)
{
	double now = start, interval_start = start, rotation_due = start;
	bool first = true, over = false;

	while (!over) {
		double due = interval ? MIN(rotation_due, interval_start + interval) : rotation_due;
		double left = due - ops->now();

		over = ops->wait(context, MAX(left, 0));
		now = ops->now();
		if (interval && (over || now >= interval_start + interval)) {
			ops->read(context);
			ops->report(context, now - start, now - interval_start);
			interval_start = now;
		}
		if (!over && now >= rotation_due) {
			/* The first round has yet to have its turn, so it is only read. */
			double period = first ? ops->read(context) : ops->rotate(context);

			rotation_due = ops->now() + period;
			first = false;
		}
	}
	ops->read(context);
	return now - start;
}
