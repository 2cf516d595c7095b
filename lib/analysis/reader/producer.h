/* SPDX-License-Identifier: MIT */
/*
 * Reads a flow, whose messages each_pass() gives only all in one call. A thread waits inside that
 * call between one batch and the next. It and its caller never run at once.
 */
#ifndef ANALYSIS_READER_PRODUCER_H
#define ANALYSIS_READER_PRODUCER_H

#include "analysis/reader/batch.h"

#include <pthread.h>
#include <semaphore.h>

/* All zeros is the start of a flow. */
struct producer {
	struct batch_source source;
	struct batch *batch;
	pthread_t thread;
	sem_t asked, answered;
	bool started, stopping;
	struct ArrowArray *wanted; /* Where the next batch goes. */
	int result;
	struct rawpmu_error error;
};

/* Leaves @array released after the last batch. After that or a failure, only a reset may follow. */
int producer_next(struct producer *producer, const struct batch_source *source,
		  struct ArrowArray *array, struct rawpmu_error *error);
/* Ends the thread without reading the rest of the flow, and goes back to the start. */
void producer_reset(struct producer *producer);

#endif
