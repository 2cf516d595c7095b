/* SPDX-License-Identifier: MIT */
/* Gathers passes of one region into the columns of an Arrow record batch. */
#ifndef ANALYSIS_READER_BATCH_H
#define ANALYSIS_READER_BATCH_H

#include "analysis/sheet/sheet.h"

#include <rawpmu/analysis.h>

struct batch;

/* The passes of one region, and where each column of the sheet is in them. */
struct batch_source {
	struct selection selection;
	int *sources;
	size_t columns;
};

/* How many rows make a batch of the usual size. */
size_t batch_usual_rows(const struct batch_source *source);
/* It has room for at least @rows. @source must outlast it. NULL if memory ran out. */
struct batch *batch_start(const struct batch_source *source, size_t rows);
/* Returns whether there is room for another. */
bool batch_add(struct batch *batch, const struct pass *pass);
/* Shares the rows with @array, which is left released if there are none, and on failure. */
int batch_export(const struct batch *batch, struct ArrowArray *array, struct rawpmu_error *error);
void batch_free(struct batch *batch);

#endif
