/* SPDX-License-Identifier: MIT */
/* Histograms and counters that grow over one capture after another, printed as OpenMetrics. */
#ifndef CLI_COMMANDS_EXPORT_OPENMETRICS_H
#define CLI_COMMANDS_EXPORT_OPENMETRICS_H

#include "commands/export/export.h"

/* It starts as zeros. */
struct totals {
	struct total **series; /* In the order in which they were first seen. */
	size_t count;
	void *tree; /* For tsearch(). */
};

/* Adds the passes that @export selects. */
void totals_add(struct totals *totals, struct export *export);
void totals_print(const struct totals *totals, FILE *out);
void totals_free(struct totals *totals);

#endif
