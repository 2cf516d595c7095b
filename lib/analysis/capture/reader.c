// SPDX-License-Identifier: MIT
/* Opening a capture reads each chunk's header. A payload is checked when it is first read. */
#include "analysis/capture/reader.h"
#include "analysis/capture/regions.h"
#include "common/support/array.h"

#include <search.h>
#include <unistd.h>

/* A recorder that is cut off loses up to a second. This leaves room for a slow one. */
#define DOUBTFUL_NS 5000000000

struct reading {
	struct capture *capture;
	struct listing *listing;
	struct capture_file *file;
	size_t timebase;
	struct stream **streams; /* By their numbers in this file. */
	size_t stream_count;
	off_t start; /* Of the present chunk. */
	struct chunk_header header;
	struct window clocked; /* From the file's first reading of the clock to its last. */
	struct buffer losses;
	bool has_ended;
	struct rawpmu_error *error;
};

static int damaged(const struct reading *r, const char *why)
{
	return file_is_damaged(r->file, r->start, why, r->error);
}

static off_t payload_offset(const struct reading *r)
{
	return r->start + (off_t)sizeof(r->header);
}

static int read_whole(const struct reading *r, void *to)
{
	return read_payload(r->file,
			    &(struct payload_place){ payload_offset(r), r->header.bytes,
						     r->header.payload_crc },
			    false, to, r->error);
}

static int by_description(const void *first, const void *second)
{
	const struct stream *a = first, *b = second;

	if (a->description_bytes != b->description_bytes)
		return a->description_bytes < b->description_bytes ? -1 : 1;
	return memcmp(a->description, b->description, a->description_bytes);
}

static int parse_stream(const struct reading *r, struct stream *stream)
{
	size_t bytes = r->header.bytes - sizeof(struct stream_payload);
	char *text = stream->description = malloc(r->header.bytes);
	struct stream_payload payload;
	int result = text ? read_whole(r, text) : out_of_memory(r->error);

	if (result)
		return result;
	memcpy(&payload, text, sizeof(payload));
	memmove(text, text + sizeof(payload), bytes);
	result = stream_parse(stream, text, bytes, r->error);
	if (result)
		return result == -ENOMEM ? result : damaged(r, r->error->text);
	if (payload.run >= CAPTURE_MAX_RUNS)
		return damaged(r, "a run's number is past the limit");
	stream->run = payload.run;
	stream->timebase = r->timebase;
	stream->number = r->capture->stream_count;
	return 0;
}

static int continue_stream(struct reading *r, struct stream *known)
{
	if (known->timebase != r->timebase)
		return fail(r->error, EINVAL,
			    "%s has passes of '%s' that another of these files may have too, since "
			    "two recorders read one ring: leave one of them out",
			    r->file->path, known->name);
	return array_push(r->streams, r->stream_count, known) ? 0 : out_of_memory(r->error);
}

/* On success the capture has taken over @stream. */
static int hand_over(struct reading *r, struct stream *stream)
{
	struct capture *capture = r->capture;

	if (capture->stream_count == CAPTURE_MAX_STREAMS)
		return fail(r->error, E2BIG,
			    "%s has more than the limit of %d streams: read fewer files, or give "
			    "--from and --to",
			    capture->path, CAPTURE_MAX_STREAMS);
	return array_push(capture->streams, capture->stream_count, stream) ?
		       0 :
		       out_of_memory(r->error);
}

/* A recorder's description of a ring has the moment at which it began, so no two are alike. */
static int add_stream(struct reading *r)
{
	struct stream *stream, **known = NULL;
	int result;

	if (r->header.stream != r->stream_count || r->header.stream == CAPTURE_MAX_STREAMS ||
	    r->header.bytes - sizeof(struct stream_payload) > DESCRIPTION_MAX_BYTES)
		return damaged(r, "a stream is out of order, or past a limit");
	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return out_of_memory(r->error);
	result = parse_stream(r, stream);
	if (!result && r->file->origin.recorder)
		known = tfind(stream, &r->listing->described, by_description);
	result = result ?: known ? continue_stream(r, *known) : hand_over(r, stream);
	if (result || known) {
		stream_free(stream);
		free(stream);
		return result;
	}
	stream->has_origin = r->file->origin.recorder;
	if (!array_push(r->streams, r->stream_count, stream) ||
	    (stream->has_origin && !tsearch(stream, &r->listing->described, by_description)))
		return out_of_memory(r->error);
	return add_to_region(r->capture, stream, r->error);
}

static bool fits_its_stream(const struct listed_chunk *c, const struct stream *stream)
{
	size_t bytes = (size_t)c->head.count * record_bytes(&stream->layout);

	if (c->chunk.bytes < c->chunk.records_at)
		return false;
	if (!c->chunk.is_packed)
		return bytes == c->chunk.bytes - c->chunk.records_at && !c->chunk.is_thinned;
	return c->head.count && c->head.count <= MOST_PACKED_ROWS && bytes <= CHUNK_MAX_BYTES &&
	       c->slower_than_ns >= 0 && c->slower_than_ns < (int64_t)MOST_TICKS;
}

static int add_passes(struct reading *r)
{
	bool is_version_1 = r->header.type == CHUNK_VERSION_1_PASSES;
	struct {
		struct passes_payload payload;
		struct thinning_payload thinning;
	} head = { 0 };
	struct passes_payload *payload = &head.payload;
	size_t head_bytes = is_version_1 ? VERSION_1_PAYLOAD_BYTES : sizeof(*payload);
	const struct stream *stream;
	struct listed_chunk c;
	int result;

	if (r->header.stream >= r->stream_count || r->header.bytes < head_bytes)
		return damaged(r, "passes do not fit their stream");
	stream = r->streams[r->header.stream];
	result = read_file_at(r->file, payload_offset(r), &head,
			      is_version_1 ? head_bytes : MIN(sizeof(head), r->header.bytes),
			      r->error);
	if (result)
		return result;
	if (is_version_1) {
		payload->encoding = payload->contents = 0;
		payload->count = (r->header.bytes - head_bytes) / record_bytes(&stream->layout);
	}
	if (payload->encoding > ENCODING_PACKED || payload->selection > SELECTION_THINNED ||
	    payload->contents & ~(CONTAINS_ARRIVALS | CONTAINS_NESTING))
		return fail(
			r->error, EINVAL,
			"%s has passes in a form that is newer than this rawpmu: upgrade rawpmu",
			r->file->path);
	c = (struct listed_chunk){ { .offset = payload_offset(r),
				     .file = r->file - r->capture->files,
				     .stream = stream->number,
				     .bytes = r->header.bytes,
				     .crc = r->header.payload_crc,
				     .records_at = payload->selection ? sizeof(head) : head_bytes,
				     .stored = payload->count,
				     .is_packed = payload->encoding,
				     .is_thinned = payload->selection },
				   *payload,
				   payload->selection ? head.thinning.passes : payload->count,
				   payload->selection ? head.thinning.slower_than_ns : 0,
				   r->clocked.to };
	if (!fits_its_stream(&c, stream))
		return damaged(r, "passes do not fit their stream");
	return array_push(r->listing->chunks, r->listing->count, c) ? 0 : out_of_memory(r->error);
}

static int add_loss(struct reading *r)
{
	char *text = calloc(1, r->header.bytes + 1), *rest = text;
	int result = text ? read_whole(r, text) : out_of_memory(r->error);

	if (!result && !text[strspn(text, "\n")])
		buffer_add_note(&r->losses, "the recorder gave no reason");
	for (char *line;
	     !result && r->losses.length < MOST_LOSS_BYTES && (line = strsep(&rest, "\n"));)
		if (*line)
			buffer_add_note(&r->losses, "%.*s", MOST_LOSS_BYTES, line);
	free(text);
	return !result && r->losses.failed ? out_of_memory(r->error) : result;
}

static int add_clock(struct reading *r)
{
	struct clock_pair pair = { 0 };
	int result = r->header.bytes == sizeof(pair) ?
			     read_whole(r, &pair) :
			     damaged(r, "a reading of the clock has the wrong size");

	if (result)
		return result;
	if (pair.unix_ns < BIT(62))
		r->clocked = (struct window){ MIN(r->clocked.from, (int64_t)pair.unix_ns),
					      MAX(r->clocked.to, (int64_t)pair.unix_ns) };
	return clock_add(&r->capture->timebases[r->timebase].clock, &pair) ?
		       0 :
		       out_of_memory(r->error);
}

/* After a loss of power, a file's last blocks can exist but hold only zeros. */
static bool only_zeros_follow(const struct capture_file *file, off_t offset)
{
	char block[4096];

	for (ssize_t got; (got = pread(file->fd, block, sizeof(block), offset)) > 0; offset += got)
		if (*block || memcmp(block, block + 1, got - 1) != 0)
			return false;
	return true;
}

static int read_chunks(struct reading *r)
{
	struct chunk_header *header = &r->header;
	int result = 0;

	for (r->start = sizeof(struct capture_header);
	     !result && payload_offset(r) <= r->file->size;
	     r->start = payload_offset(r) + header->bytes) {
		result = read_file_at(r->file, r->start, header, sizeof(*header), r->error);
		if (result)
			return result;
		if (r->has_ended)
			return damaged(r, "something follows its end");
		if (!header_is_sound(header))
			return only_zeros_follow(r->file, r->start) ?
				       0 :
				       damaged(r, "a chunk's header fails its checksum");
		if (r->file->size - payload_offset(r) < header->bytes)
			break;
		/* A chunk of another type is a later version's addition, and is skipped. */
		if (header->type == CHUNK_STREAM)
			result = add_stream(r);
		else if (header->type == CHUNK_PASSES || header->type == CHUNK_VERSION_1_PASSES)
			result = add_passes(r);
		else if (header->type == CHUNK_CLOCK)
			result = add_clock(r);
		else if (header->type == CHUNK_LOSS)
			result = add_loss(r);
		else if (header->type == CHUNK_ORIGIN && !r->file->origin.recorder)
			result = damaged(r, "its origin fails its checksum, or is out of place");
		r->has_ended = header->type == CHUNK_END;
	}
	return result;
}

static int choose_timebase(struct reading *r)
{
	struct capture *capture = r->capture;
	struct timebase fresh = { .id = r->file->origin.timebase };

	while (r->timebase < capture->timebase_count &&
	       (!fresh.id || capture->timebases[r->timebase].id != fresh.id))
		r->timebase++;
	if (r->timebase == CAPTURE_MAX_RUNS)
		return fail(r->error, E2BIG, "%s has more than the limit of %d runs", capture->path,
			    CAPTURE_MAX_RUNS);
	if (r->timebase == capture->timebase_count &&
	    !array_push(capture->timebases, capture->timebase_count, fresh))
		return out_of_memory(r->error);
	return 0;
}

/* When recording went on after a file with no end. */
static int64_t resumed_at(const struct reading *r)
{
	const struct capture *capture = r->capture;

	for (const struct capture_file *later = r->file + 1;
	     later < capture->files + capture->file_count; later++)
		if (later->origin.timebase == r->file->origin.timebase && later->origin.timebase &&
		    later->origin.unix_ns > (uint64_t)r->clocked.to)
			return (int64_t)later->origin.unix_ns;
	return INT64_MAX;
}

/* What a file lacks is no loss to a window at another time. */
static void pass_on_losses(const struct reading *r)
{
	struct capture *capture = r->capture;
	bool has_clock = r->clocked.from <= r->clocked.to;
	const char *text = buffer_text(&r->losses);

	if (!r->has_ended &&
	    (!has_clock ||
	     window_meets(&capture->window, r->clocked.to - DOUBTFUL_NS, resumed_at(r)))) {
		capture->complete = false;
		if (capture->file_count > 1)
			note_loss(capture, "%s has no end", r->file->path);
	}
	if (has_clock && r->clocked.from - DOUBTFUL_NS >= capture->window.to)
		return;
	for (int length; (length = (int)strcspn(text, "\n")); text += length + 1)
		note_loss(capture, "%.*s", length, text);
}

int read_file(struct capture *capture, size_t file, struct listing *listing,
	      struct rawpmu_error *error)
{
	struct reading r = { capture, listing, &capture->files[file],
			     .clocked = { INT64_MAX, INT64_MIN }, .error = error };
	bool was_open = r.file->fd >= 0;
	int result = reopen_file(r.file, error) ?: choose_timebase(&r) ?: read_chunks(&r);

	if (!result)
		pass_on_losses(&r);
	if (!was_open)
		close_descriptor(r.file);
	buffer_free(&r.losses);
	free(r.streams);
	return result;
}

void listing_free(struct listing *listing)
{
	free_tree_of_streams(listing->described);
	free(listing->chunks);
}
