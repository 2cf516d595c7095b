// SPDX-License-Identifier: MIT
/* The callbacks of the Arrow C stream, which return a positive errno value. */
#include "analysis/reader/cursor.h"
#include "analysis/reader/schema.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <unistd.h>

struct arrow_stream {
	struct rawpmu_passes *passes;
	struct cursor cursor;
	int failure; /* Of reading. No batch follows one, so that none can be missed unnoticed. */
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

	own->failure = own->failure ?: refuse_a_child(own->passes, &own->error);
	if (own->failure)
		return -own->failure;
	pthread_mutex_lock(&own->passes->reading);
	own->failure = cursor_next(&own->cursor, own->passes, array, &own->error);
	pthread_mutex_unlock(&own->passes->reading);
	return -own->failure;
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
	cursor_free(&own->cursor);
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
	own->passes = passes;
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
