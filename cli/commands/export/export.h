/* SPDX-License-Identifier: MIT */
#ifndef CLI_EXPORT_EXPORT_H
#define CLI_EXPORT_EXPORT_H

#include "view/captures.h"

struct export
{
	const struct capture *capture;
	const char *region; /* NULL: all */
	bool clean;
	FILE *out;
	const struct captured_region *current;
};

/* Sets .current for each wanted region, calls @before if there is one, and visits its passes. */
void export_passes(struct export *export, void (*before)(void *data), pass_visitor *visit,
		   void *data);

void export_csv(struct export *export);
void export_json_lines(struct export *export);
void export_perfetto(struct export *export);

/* openmetrics.c: totals that grow over one capture after another */
struct totals {
	struct total **series;
	size_t count;
};

void totals_add(struct totals *totals, struct export *export);
void totals_print(const struct totals *totals, FILE *out);
void totals_free(struct totals *totals);

#endif
