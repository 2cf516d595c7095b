// SPDX-License-Identifier: MIT
/* The callbacks of the Arrow C stream, which return a positive errno value. */
#include "analysis/reader/producer.h"
#include "analysis/reader/schema.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <unistd.h>

struct arrow_stream {
	struct rawpmu_passes *passes;
	struct producer producer;
	struct rawpmu_error error; /* Of the last call that failed. */
};

/* A forked child has no producer's thread, and may have inherited a lock that is held. */
static int refuse_a_child(const struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	return passes->opener == getpid() ?
		       0 :
		       fail(error, ECHILD,
			    "%s was opened before a fork: open it again in this process",
			    passes->capture.path);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
	struct arrow_stream *own = stream->private_data;

	return -export_schema(&own->passes->sheet, own->passes->description, schema, &own->error);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
	struct arrow_stream *own = stream->private_data;
	int result = refuse_a_child(own->passes, &own->error);

	if (result)
		return -result;
	pthread_mutex_lock(&own->passes->reading);
	result = producer_next(&own->producer, array);
	pthread_mutex_unlock(&own->passes->reading);
	if (result)
		own->error = own->producer.error;
	return -result;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	struct arrow_stream *own = stream->private_data;

	/* Arrow wants UTF-8, which a path need not be. */
	return own->error.code ? make_printable(own->error.text) : NULL;
}

static void release(struct ArrowArrayStream *stream)
{
	struct arrow_stream *own = stream->private_data;

	stream->release = NULL;
	if (refuse_a_child(own->passes, NULL))
		return;
	pthread_mutex_lock(&own->passes->reading);
	producer_stop(&own->producer);
	pthread_mutex_unlock(&own->passes->reading);
	rawpmu_passes_close(own->passes);
	free(own);
}

static int open_stream(struct rawpmu_passes *passes, struct ArrowArrayStream *stream,
		       struct rawpmu_error *error)
{
	struct arrow_stream *own;

	if (!passes || !stream)
		return fail(error, EINVAL, "the %s is NULL", passes ? "stream" : "selection");
	if (refuse_a_child(passes, error))
		return -ECHILD;
	own = calloc(1, sizeof(*own));
	if (!own)
		return out_of_memory(error);
	own->producer.passes = own->passes = passes;
	passes->holders++;
	*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release, own };
	return 0;
}

int rawpmu_passes_stream(struct rawpmu_passes *passes, struct ArrowArrayStream *stream,
			 struct rawpmu_error *error)
{
	int result = open_stream(passes, stream, error);

	if (!result)
		return 0;
	errno = -result;
	return -1;
}
