// SPDX-License-Identifier: MIT
#include "analysis/reader/shares.h"
#include "analysis/reader/thread.h"

#include <sched.h>

static void add_pass(const struct pass *pass, void *batch)
{
	batch_add(batch, pass);
}

static int fill_share(struct share *share)
{
	struct selection selection = share->source->selection;
	struct captured_region part = *selection.region;
	struct batch *batch = batch_start(share->source, share->records);
	int result;

	if (!batch)
		return out_of_memory(&share->error);
	part.chunks += share->first_chunk;
	part.chunk_count = share->chunk_count;
	selection.region = &part;
	result = each_pass(&selection, add_pass, batch, &share->error) ?:
			 batch_export(batch, &share->array, &share->error);
	batch_free(batch);
	return result;
}

static void *read_share(void *data)
{
	struct share *share = data;

	share->result = fill_share(share);
	return NULL;
}

/* The mask is too small only on a host with over a thousand CPUs. */
static size_t allowed_cpus(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) ? MOST_SHARES : CPU_COUNT(&allowed);
}

static void divide(struct shares *shares, const struct batch_source *source)
{
	const struct captured_region *region = source->selection.region;
	size_t most = MIN(allowed_cpus(), MOST_SHARES), rows = batch_usual_rows(source);

	shares->given = shares->count = 0;
	while (shares->count < most && shares->next_chunk < region->chunk_count) {
		struct share *share = &shares->list[shares->count++];

		*share = (struct share){ source, .first_chunk = shares->next_chunk };
		do {
			share->records += region->chunks[shares->next_chunk++].count;
			share->chunk_count++;
		} while (shares->next_chunk < region->chunk_count &&
			 share->records + region->chunks[shares->next_chunk].count <= rows);
	}
}

/* The caller reads the first share, and any whose thread could not start. */
static void read_shares(struct shares *shares)
{
	pthread_t threads[MOST_SHARES];
	size_t started = 1;

	while (started < shares->count &&
	       !start_thread(&threads[started], read_share, &shares->list[started]))
		started++;
	read_share(shares->list);
	for (size_t i = started; i < shares->count; i++)
		read_share(&shares->list[i]);
	while (--started)
		pthread_join(threads[started], NULL);
}

int shares_next(struct shares *shares, const struct batch_source *source, struct ArrowArray *array,
		struct rawpmu_error *error)
{
	*array = (struct ArrowArray){ 0 };
	while (!array->release) {
		struct share *share;

		if (shares->given == shares->count) {
			divide(shares, source);
			if (!shares->count)
				return 0;
			read_shares(shares);
		}
		share = &shares->list[shares->given++];
		if (share->result)
			return fail(error, -share->result, "%s", share->error.text);
		*array = share->array;
	}
	return 0;
}

void shares_reset(struct shares *shares)
{
	for (struct share *share = shares->list + shares->given;
	     share < shares->list + shares->count; share++)
		if (share->array.release)
			share->array.release(&share->array);
	shares->next_chunk = shares->given = shares->count = 0;
}
