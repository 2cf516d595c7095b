// SPDX-License-Identifier: MIT
#include "analysis/reader/producer.h"
#include "analysis/flow/flow.h"
#include "analysis/reader/thread.h"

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
	/* After a failure to read, a flow makes its messages of zeros until each_pass() ends. */
	producer->result =
		flow_failure(producer->source.selection.region->flow, &producer->error) ?:
			batch_export(producer->batch, producer->wanted, &producer->error);
	batch_free(producer->batch);
	producer->batch = NULL;
	if (producer->result)
		return;
	sem_post(&producer->answered);
	wait_for(&producer->asked);
}

static void add_message(const struct pass *message, void *data)
{
	struct producer *producer = data;
	struct batch_source *source = &producer->source;

	if (!goes_on(producer))
		return;
	if (!producer->batch)
		producer->batch = batch_start(source, MIN(batch_usual_rows(source),
							  source->selection.region->passes));
	if (!producer->batch)
		producer->result = out_of_memory(&producer->error);
	else if (!batch_add(producer->batch, message))
		hand_over(producer);
	/* each_pass() cannot be left early, but it does not read the chunks of another run. */
	if (!goes_on(producer))
		source->selection.run = NO_SUCH_RUN;
}

static void *produce(void *data)
{
	struct producer *producer = data;
	int result =
		each_pass(&producer->source.selection, add_message, producer, &producer->error);

	producer->result = producer->result ?: result;
	if (producer->batch && goes_on(producer))
		hand_over(producer);
	batch_free(producer->batch);
	sem_post(&producer->answered);
	return NULL;
}

static int start(struct producer *producer, const struct batch_source *source,
		 struct rawpmu_error *error)
{
	int code;

	producer->source = *source;
	sem_init(&producer->asked, 0, 0);
	sem_init(&producer->answered, 0, 0);
	code = start_thread(&producer->thread, produce, producer);
	if (code)
		return fail(error, code, "cannot start a thread to read %s: %s",
			    source->selection.capture->path, errno_text(code));
	producer->started = true;
	return 0;
}

int producer_next(struct producer *producer, const struct batch_source *source,
		  struct ArrowArray *array, struct rawpmu_error *error)
{
	int result;

	*array = (struct ArrowArray){ 0 };
	producer->wanted = array;
	result = producer->started ? sem_post(&producer->asked) : start(producer, source, error);
	if (result)
		return result;
	wait_for(&producer->answered);
	return producer->result ? fail(error, -producer->result, "%s", producer->error.text) : 0;
}

void producer_reset(struct producer *producer)
{
	if (!producer->started)
		return;
	producer->stopping = true;
	sem_post(&producer->asked);
	pthread_join(producer->thread, NULL);
	sem_destroy(&producer->asked);
	sem_destroy(&producer->answered);
	*producer = (struct producer){ 0 };
}
