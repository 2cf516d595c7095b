/* SPDX-License-Identifier: MIT */
/* Goes through the wanted regions of a selection, a batch at a time. */
#ifndef ANALYSIS_READER_CURSOR_H
#define ANALYSIS_READER_CURSOR_H

#include "analysis/reader/handle.h"
#include "analysis/reader/producer.h"
#include "analysis/reader/shares.h"

/* All zeros is the start. */
struct cursor {
	size_t region; /* An index into the capture's regions. */
	struct batch_source source; /* Its .sources is NULL between regions. */
	struct shares shares;
	struct producer producer;
};

/* Leaves @array released after the last batch. After a failure, only cursor_free() may follow. */
int cursor_next(struct cursor *cursor, const struct rawpmu_passes *passes, struct ArrowArray *array,
		struct rawpmu_error *error);
void cursor_free(struct cursor *cursor);

#endif
