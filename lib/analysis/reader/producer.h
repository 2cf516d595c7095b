/* SPDX-License-Identifier: MIT */
/*
 * each_pass() pushes and an Arrow stream is pulled, so a thread waits inside each_pass() between
 * one batch and the next. It and its caller never run at once.
 */
#ifndef ANALYSIS_READER_PRODUCER_H
#define ANALYSIS_READER_PRODUCER_H

#include "analysis/reader/handle.h"

#include <semaphore.h>

/* The caller sets only .passes. */
struct producer {
	const struct rawpmu_passes *passes;
	pthread_t thread;
	sem_t asked, answered;
	bool started, stopping, finished;
	struct ArrowArray *wanted; /* Where the next batch goes. */
	int result;
	struct rawpmu_error error;

	struct selection selection;
	int *sources;
	struct batch *batch;
};

/* Leaves @array released after the last batch. After a failure, every call fails. See .error. */
int producer_next(struct producer *producer, struct ArrowArray *array);
/* Ends the thread without reading the rest of the capture. */
void producer_stop(struct producer *producer);

#endif
