// SPDX-License-Identifier: MIT
#include "analysis/capture/pending.h"

#include <stdlib.h>
#include <string.h>

void pending_flush(struct pending *p, struct capture_writer *writer)
{
	if (!p->is_open || writer->failure)
		return;
	if (!p->passes)
		writer_add_passes(writer, p->number, &p->payload, NULL, 0, 0);
	else if (p->thinner)
		thinner_flush(p->thinner, writer, p->number, &p->payload);
	else
		writer_add_packed(writer, p->number, &p->payload, &p->stream->layout,
				  &(struct chunk_contents){ p->records, .count = p->passes });
	p->is_open = false;
}

/* Readers take dropped passes to come before a chunk's first. */
static bool continues(const struct pending *p, const struct passes_payload *more)
{
	if (more->one_in != p->payload.one_in)
		return false;
	return !p->passes || (more->first == p->payload.first + p->passes && !more->dropped &&
			      p->threshold_ns == p->slower_than_ns);
}

static void join_chunk(struct pending *p, struct capture_writer *writer, struct passes_payload more)
{
	if (!continues(p, &more))
		pending_flush(p, writer);
	if (!p->is_open)
		p->passes = 0;
	if (p->is_open) {
		more.first -= p->passes;
		more.dropped += p->payload.dropped;
		more.abandoned += p->payload.abandoned;
		more.unmatched += p->payload.unmatched;
	}
	p->payload = more;
	p->threshold_ns = p->slower_than_ns;
	p->is_open = true;
}

/* Both return how many records the chunk took, which is 0 only if memory ran out. */
static size_t add_thinned(struct pending *p, const char *records, size_t count, bool *is_full)
{
	size_t bytes = record_bytes(&p->stream->layout), taken = 0;

	if (!p->thinner && !(p->thinner = thinner_new(p->stream, p->context)))
		return 0;
	for (; taken < count && !*is_full; taken++) {
		if (!thinner_add(p->thinner, (const struct record *)(records + taken * bytes),
				 p->payload.first + p->passes + taken, &p->payload,
				 p->threshold_ns))
			return 0;
		*is_full = thinner_is_full(p->thinner);
	}
	return taken;
}

static size_t add_whole(struct pending *p, const char *records, size_t count, bool *is_full)
{
	size_t bytes = record_bytes(&p->stream->layout), most = WANTED_CHUNK_BYTES / bytes;
	size_t taken = MIN(count, most - p->passes);

	if (p->passes + taken > p->room) {
		size_t room = MIN(2 * (p->passes + taken), most);
		char *larger = realloc(p->records, room * bytes);

		if (!larger)
			return 0;
		p->records = larger;
		p->room = room;
	}
	memcpy(p->records + p->passes * bytes, records, taken * bytes);
	*is_full = p->passes + taken == most;
	return taken;
}

void pending_add(struct pending *p, struct capture_writer *writer,
		 const struct passes_payload *payload, const void *records, size_t count)
{
	struct passes_payload rest = *payload;

	for (const char *from = records; !writer->failure;) {
		bool is_full = false;
		size_t taken;

		join_chunk(p, writer, rest);
		if (!count || writer->failure)
			return;
		taken = (p->slower_than_ns ? add_thinned : add_whole)(p, from, count, &is_full);
		writer->failure = taken ? 0 : ENOMEM;
		p->passes += taken;
		if (is_full)
			pending_flush(p, writer);
		if (!(count -= taken))
			return;
		from += taken * record_bytes(&p->stream->layout);
		rest = (struct passes_payload){ rest.first + taken, 0, rest.smis,
						.one_in = rest.one_in, .contents = rest.contents };
	}
}

void pending_free(struct pending *p)
{
	thinner_free(p->thinner);
	free(p->records);
	*p = (struct pending){ 0 };
}
