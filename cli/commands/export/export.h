/* SPDX-License-Identifier: MIT */
/* The formats that write each pass of a capture. */
#ifndef CLI_COMMANDS_EXPORT_EXPORT_H
#define CLI_COMMANDS_EXPORT_EXPORT_H

#include "analysis/capture/passes.h"

#include <stdio.h>

struct export
{
	const struct capture *capture;
	const char *region; /* NULL for all. */
	bool clean;
	const struct tally_visitor *tallies; /* As in a selection. */
	FILE *out;
	const struct captured_region *current;
};

/* Sets .current for each wanted region, calls @before if there is one, and visits its passes. */
void export_passes(struct export *export, void (*before)(void *data), pass_visitor *visit,
		   void *data);

void export_csv(struct export *export);
void export_json_lines(struct export *export);
void export_perfetto(struct export *export);

#endif
