// SPDX-License-Identifier: MIT
#include "analysis/live/drain.h"
#include "analysis/live/threshold.h"
#include "common/cpu/tsc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* This leaves a quarter of a second for a pass to be read and written, so none waits a second. */
enum { LONGEST_WAIT_NS = 750000000 };
enum { FIRST_CLOCK_PAUSE_NS = 1000000, LONGEST_CLOCK_PAUSE_NS = 100000000 };

/* Returns how far a count in the ring has advanced beyond *@seen, which catches up. */
static uint64_t take_new(const uint64_t *count, uint64_t *seen)
{
	uint64_t before = *seen;

	*seen = __atomic_load_n(count, __ATOMIC_RELAXED);
	return *seen - before;
}

/* A snapshot's copy of a ring has ended, but the calls that are open in it may yet return. */
static uint64_t take_unreturned(struct live_ring *r)
{
	uint64_t open;

	if (!r->ended || r->is_copy)
		return 0;
	open = r->ring->calls_begun - r->ring->calls_ended;
	return take_new(&open, &r->open_calls);
}

static struct passes_payload take_unrecorded(struct live *live, struct live_ring *r)
{
	const struct unrecorded *now = &r->ring->unrecorded;
	struct unrecorded *seen = &r->unrecorded;
	uint64_t foreign = take_new(&now->foreign, &seen->foreign);
	uint64_t inherited = take_new(&now->inherited, &seen->inherited);

	if (foreign && foreign == seen->foreign)
		set_error(&live->problem, EPERM,
			  "region '%s' is used by a thread that did not open its session. Those "
			  "passes are dropped: give each thread a session",
			  r->stream.name);
	if (inherited && inherited == seen->inherited)
		set_error(
			&live->problem, EPERM,
			"region '%s' is used by a forked child. Those passes are dropped: open the "
			"session after the fork",
			r->stream.name);
	return (struct passes_payload){
		.dropped = foreign + inherited + take_new(&now->nested, &seen->nested),
		.abandoned = take_unreturned(r) + take_new(&now->abandoned, &seen->abandoned),
		.unmatched = take_new(&now->unmatched, &seen->unmatched),
	};
}

static size_t count_uncounted(const struct stream *stream, const char *records, size_t count)
{
	size_t size = record_bytes(&stream->layout), uncounted = 0;

	for (size_t i = 0; stream->layout.counters && i < count; i++) {
		const uint64_t *word = ((const struct record *)(records + i * size))->word;

		uncounted += !!(flags_between(stream->perf, word[0], word[1]) &
				(RAWPMU_INVALID | RAWPMU_MIGRATED));
	}
	return uncounted;
}

/* The recorder adds the host's name, so that programs with an older library have it too. */
static void describe(const struct live *live, struct live_ring *r, struct capture_writer *writer)
{
	size_t bytes = r->stream.description_bytes;
	struct utsname host = { 0 };
	size_t room = sizeof("host=") + sizeof(host.nodename);
	char *text = malloc(bytes + room);

	if (!text) {
		writer->failure = writer->failure ?: ENOMEM;
		return;
	}
	memcpy(text, r->stream.description, bytes);
	if (bytes + room <= DESCRIPTION_MAX_BYTES && !uname(&host))
		bytes += snprintf(text + bytes, room, "host=%s", host.nodename) + 1;
	r->pending.number = writer_add_stream(writer, live->run, text, bytes);
	r->pending.stream = &r->stream;
	r->pending.context = live->context;
	r->described = true;
	free(text);
}

static void prepare_to_write(struct live *live, struct live_ring *r, struct capture_writer *writer)
{
	if (live->between_chunks)
		live->between_chunks(live, live->data);
	if (!r->described)
		describe(live, r, writer);
}

static void save_passes(struct live *live, struct live_ring *r, struct capture_writer *writer,
			struct passes_payload payload, size_t count)
{
	payload.first = r->next - count;
	payload.smis = __atomic_load_n(&r->ring->smis, __ATOMIC_RELAXED);
	if (__atomic_load_n(&r->ring->has_nesting, __ATOMIC_RELAXED))
		payload.contents = CONTAINS_NESTING;
	if (live->packs)
		pending_add(&r->pending, writer, &payload, live->buffer, count);
	else
		writer_add_passes(writer, r->pending.number, &payload, live->buffer, count,
				  record_bytes(&r->stream.layout));
	r->passes += count;
	r->uncounted += count_uncounted(&r->stream, live->buffer, count);
}

/* Copies a batch of records that were all made under one sampling, which is put in *@one_in. */
static size_t copy_batch(struct live *live, struct live_ring *r, uint32_t *one_in,
			 uint64_t *overwritten)
{
	size_t size = record_bytes(&r->stream.layout), most = BATCH_BYTES / size;
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);
	uint64_t first = MAX(r->next, oldest_whole(head, r->capacity)), change = 0;

	*one_in = __atomic_load_n(&r->settings->one_in, __ATOMIC_ACQUIRE);
	if (r->ring->version > 1)
		change = __atomic_load_n(&r->ring->sampling_changed_at, __ATOMIC_ACQUIRE);
	if (r->next < change) {
		*one_in = __atomic_load_n(&r->ring->earlier_one_in, __ATOMIC_RELAXED);
		most = first < change ? MIN(most, change - first) : 0;
	}
	if (most)
		return ring_copy(r->ring, (const char *)r->ring + r->data_offset, r->capacity, size,
				 &r->next, overwritten, live->buffer, most);
	*overwritten += change - r->next;
	r->next = change;
	return 0;
}

/* Saves a batch of records, with the losses in @payload. Returns false if it found nothing. */
static bool save_batch(struct live *live, struct live_ring *r, struct capture_writer *writer,
		       struct passes_payload payload)
{
	uint64_t overwritten = 0;
	size_t count;

	/* The passes of other threads are never sampled, so they must not be scaled up. */
	if (payload.dropped && __atomic_load_n(&r->settings->one_in, __ATOMIC_RELAXED) > 1) {
		save_passes(live, r, writer,
			    (struct passes_payload){ .dropped = payload.dropped, .one_in = 1 }, 0);
		payload.dropped = 0;
	}
	count = copy_batch(live, r, &payload.one_in, &overwritten);
	payload.dropped += overwritten;
	save_passes(live, r, writer, payload, count);
	return count || overwritten;
}

/* Stops at the head that it first saw, so that one busy ring cannot starve the others. */
static double drain_ring(struct live *live, struct live_ring *r, struct capture_writer *writer)
{
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);
	double waiting = head > r->next ? (double)(head - r->next) / (double)r->capacity : 0;
	struct passes_payload payload = take_unrecorded(live, r);

	if (head > r->next && live->passes_over && live->passes_over(r, live->data)) {
		live->passed_over += head - r->next;
		r->next = head;
	}
	if (live->slower_than_ns)
		follow_threshold(live, r);
	if (!r->described)
		prepare_to_write(live, r, writer);
	for (bool last = (r->ended && !r->saved) || payload.dropped || payload.abandoned ||
			 payload.unmatched;
	     (r->next < head || last) && !writer->failure; last = false) {
		prepare_to_write(live, r, writer);
		writer->misplaced += payload.dropped;
		if (!save_batch(live, r, writer, payload))
			break;
		payload = (struct passes_payload){ 0 };
	}
	if (r->ended)
		pending_flush(&r->pending, writer);
	return waiting;
}

static void save_losses(struct live *live, struct capture_writer *writer)
{
	if (live->losses.failed && !writer->failure)
		writer->failure = ENOMEM;
	if (live->losses.length > live->losses_saved)
		writer_add_loss(writer, live->losses.bytes + live->losses_saved);
	live->losses_saved = live->losses.length;
}

static uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The first pairs come faster, so that even a brief recording has enough to show their error. */
void save_clock(struct capture_writer *writer)
{
	struct moment now = tsc_moment(CLOCK_REALTIME);
	uint64_t pause = (uint64_t)FIRST_CLOCK_PAUSE_NS << MIN(writer->clock_pairs / 2, 8);

	writer_add_clock(writer, &(struct clock_pair){ now.ticks, now.ns, now.uncertainty });
	writer->clock_due = monotonic_ns() + MIN(pause, LONGEST_CLOCK_PAUSE_NS);
}

double live_drain(struct live *live, struct capture_writer *writer)
{
	double fullest = 0;

	if (!live->buffer && !(live->buffer = malloc(BATCH_BYTES))) {
		writer->failure = ENOMEM;
		return 0;
	}
	save_losses(live, writer);
	if (monotonic_ns() >= writer->clock_due)
		save_clock(writer);
	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];
		double waiting;

		if (!r->ring)
			continue;
		if (live->is_snapshot && !freeze_ring(live, r))
			writer->failure = writer->failure ?: ENOMEM;
		/* Look before draining, or the last passes could come between the two. */
		r->ended |= __atomic_load_n(&r->ring->finished, __ATOMIC_ACQUIRE);
		if (r->ended && !r->lingers)
			r->lingers = ring_lingers(live, r);
		waiting = drain_ring(live, r, writer);
		fullest = MAX(fullest, waiting);
		/* A ring that could not be saved is kept, for another try. */
		r->saved = r->ended && !writer->failure;
		if (r->saved && !r->lingers)
			live_retire(live, r);
	}
	if (monotonic_ns() >= live->flush_due)
		live_flush(live, writer);
	return fullest;
}

void live_flush(struct live *live, struct capture_writer *writer)
{
	live->flush_due = monotonic_ns() + LONGEST_WAIT_NS;
	save_losses(live, writer);
	for (size_t i = 0; i < live->count; i++)
		pending_flush(&live->rings[i]->pending, writer);
}

void live_describe_again(struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		live->rings[i]->described = false;
	live->losses_saved = 0;
}
