// SPDX-License-Identifier: MIT
#include "analysis/reader/producer.h"
#include "analysis/reader/batch.h"
#include "common/support/array.h"

#include <signal.h>

enum { NO_SUCH_RUN = INT32_MAX };

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) && errno == EINTR)
		;
}

static bool goes_on(const struct producer *producer)
{
	return !producer->result && !producer->stopping;
}

/* Gives the caller the batch, and waits until it asks for another or stops. */
static void hand_over(struct producer *producer)
{
	producer->result = batch_export(producer->batch, producer->wanted, &producer->error);
	producer->batch = NULL;
	if (producer->result)
		return;
	sem_post(&producer->answered);
	wait_for(&producer->asked);
}

static void add_pass(const struct pass *pass, void *data)
{
	struct producer *producer = data;

	if (!goes_on(producer))
		return;
	if (!producer->batch)
		producer->batch = batch_start(producer->selection.region, producer->sources,
					      producer->passes->sheet.count);
	if (!producer->batch)
		producer->result = out_of_memory(&producer->error);
	else if (!batch_add(producer->batch, pass))
		hand_over(producer);
	/* each_pass() cannot be left early, but it does not read the chunks of another run. */
	if (!goes_on(producer))
		producer->selection.run = NO_SUCH_RUN;
}

static void read_region(struct producer *producer, const struct captured_region *region)
{
	const struct rawpmu_passes *passes = producer->passes;
	int result;

	producer->selection = select_all(&passes->capture, region);
	producer->selection.clean = passes->opts.flags & RAWPMU_PASSES_CLEAN;
	producer->selection.with_context = true;
	result = sheet_find_sources(&passes->sheet, region, producer->sources, &producer->error) ?:
			 each_pass(&producer->selection, add_pass, producer, &producer->error);
	producer->result = producer->result ?: result;
	if (producer->batch && goes_on(producer))
		hand_over(producer);
}

static void *produce(void *data)
{
	struct producer *producer = data;
	const struct rawpmu_passes *passes = producer->passes;

	producer->sources = calloc(passes->sheet.count, sizeof(*producer->sources));
	if (!producer->sources)
		producer->result = out_of_memory(&producer->error);
	for_each_item(region, passes->capture.regions, passes->capture.region_count)
		if (goes_on(producer) && region_is_wanted(region, passes->opts.region))
			read_region(producer, region);
	batch_free(producer->batch);
	free(producer->sources);
	producer->finished = true;
	sem_post(&producer->answered);
	return NULL;
}

/* The thread inherits a full mask, so that it takes no signal that the program waits for. */
static int start_thread(struct producer *producer)
{
	sigset_t all, before;
	int code;

	sem_init(&producer->asked, 0, 0);
	sem_init(&producer->answered, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(&producer->thread, NULL, produce, producer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	producer->started = !code;
	return code ? fail(&producer->error, code, "cannot start a thread to read %s: %s",
			   producer->passes->capture.path, errno_text(code)) :
		      0;
}

int producer_next(struct producer *producer, struct ArrowArray *array)
{
	*array = (struct ArrowArray){ 0 };
	if (producer->finished)
		return producer->result;
	producer->wanted = array;
	if (producer->started) {
		sem_post(&producer->asked);
	} else {
		int result = start_thread(producer);

		if (result)
			return result;
	}
	wait_for(&producer->answered);
	return producer->result;
}

void producer_stop(struct producer *producer)
{
	if (!producer->started)
		return;
	producer->stopping = true;
	sem_post(&producer->asked);
	pthread_join(producer->thread, NULL);
	sem_destroy(&producer->asked);
	sem_destroy(&producer->answered);
}
