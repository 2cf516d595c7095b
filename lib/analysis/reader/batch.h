/* SPDX-License-Identifier: MIT */
/* Gathers passes of one region into the columns of an Arrow record batch. */
#ifndef ANALYSIS_READER_BATCH_H
#define ANALYSIS_READER_BATCH_H

#include "analysis/sheet/sheet.h"

#include <rawpmu/analysis.h>

struct batch;

/* @sources are those of the @columns in @region, and must outlast the batch. NULL: no memory. */
struct batch *batch_start(const struct captured_region *region, const int *sources, size_t columns);
/* Returns whether there is room for another. */
bool batch_add(struct batch *batch, const struct pass *pass);
/* Frees the batch, and gives its rows to @array. On failure that is left released. */
int batch_export(struct batch *batch, struct ArrowArray *array, struct rawpmu_error *error);
void batch_free(struct batch *batch);

#endif
