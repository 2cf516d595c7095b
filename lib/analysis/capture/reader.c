// SPDX-License-Identifier: MIT
/* Opening a capture reads each chunk's header. A payload is checked when it is first read. */
#include "analysis/capture/capture.h"
#include "analysis/capture/regions.h"
#include "analysis/capture/threads.h"
#include "common/support/array.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LOSS_BYTES = 4096 };

static int damaged(const struct capture *capture, off_t offset, const char *why,
		   struct rawpmu_error *error)
{
	return fail(error, EBADMSG,
		    "%s is damaged at byte %jd: %s. What comes before that opens if you cut the "
		    "file there",
		    capture->path, (intmax_t)offset, why);
}

static int read_at(const struct capture *capture, off_t offset, void *to, size_t bytes,
		   struct rawpmu_error *error)
{
	ssize_t got = pread(capture->fd, to, bytes, offset);

	if (got < 0)
		return fail(error, errno, "cannot read %s: %s", capture->path, errno_text(errno));
	return (size_t)got == bytes ? 0 : damaged(capture, offset, "it has shrunk", error);
}

int capture_read_chunk(const struct capture *capture, struct passes_chunk *chunk, void *payload,
		       struct rawpmu_error *error)
{
	int result = read_at(capture, chunk->offset, payload, chunk->bytes, error);

	if (!result && !chunk->verified && checksum(0, payload, chunk->bytes) != chunk->crc)
		return damaged(capture, chunk->offset - (off_t)sizeof(struct chunk_header),
			       "a chunk fails its checksum", error);
	chunk->verified = !result;
	return result;
}

static int add_stream(struct capture *capture, struct passes_chunk *chunk, off_t start,
		      struct rawpmu_error *error)
{
	size_t bytes = chunk->bytes - sizeof(struct stream_payload);
	struct stream_payload payload;
	struct stream *stream;
	char *text;
	int result;

	if (chunk->stream != capture->stream_count || chunk->stream == CAPTURE_MAX_STREAMS ||
	    bytes > DESCRIPTION_MAX_BYTES)
		return damaged(capture, start, "a stream is out of order, or past a limit", error);
	text = malloc(chunk->bytes);
	stream = calloc(1, sizeof(*stream));
	if (!text || !stream || !array_push(capture->streams, capture->stream_count, stream)) {
		free(text);
		free(stream);
		return out_of_memory(error);
	}
	stream->description = text;
	result = capture_read_chunk(capture, chunk, text, error);
	if (result)
		return result;
	memcpy(&payload, text, sizeof(payload));
	memmove(text, text + sizeof(payload), bytes);
	if (stream_parse(stream, text, bytes, error))
		return damaged(capture, start, error->text, error);
	if (payload.run >= CAPTURE_MAX_RUNS)
		return damaged(capture, start, "a run's number is past the limit", error);
	stream->number = chunk->stream;
	stream->run = payload.run;
	capture->runs = MAX(capture->runs, payload.run + 1);
	return add_to_region(capture, stream, error);
}

static int add_passes(struct capture *capture, struct passes_chunk *chunk, off_t start,
		      struct rawpmu_error *error)
{
	struct stream *stream =
		chunk->stream < capture->stream_count ? capture->streams[chunk->stream] : NULL;
	size_t bytes = chunk->bytes - chunk->records_at;
	struct captured_region *region;
	struct passes_payload payload = { 0 };
	int result;

	if (!stream || chunk->bytes < chunk->records_at)
		return damaged(capture, start, "passes do not fit their stream", error);
	result = read_at(capture, chunk->offset, &payload, chunk->records_at, error);
	if (result)
		return result;
	if (chunk->records_at == VERSION_1_PAYLOAD_BYTES)
		payload.count = bytes / record_bytes(&stream->layout);
	else if (payload.encoding || payload.selection || payload.contents & ~CONTAINS_ARRIVALS)
		return fail(
			error, EINVAL,
			"%s has passes in a form that is newer than this rawpmu: upgrade rawpmu",
			capture->path);
	if (bytes != (size_t)payload.count * record_bytes(&stream->layout))
		return damaged(capture, start, "passes do not fit their stream", error);
	region = &capture->regions[stream->region];
	chunk->earlier_passes = stream->passes;
	chunk->first_sequence = payload.first;
	chunk->one_in = MAX(payload.one_in, 1);
	chunk->lost = MIN(MAX(payload.dropped, payload.first - stream->next_sequence), UINT16_MAX);
	stream->next_sequence = payload.first + payload.count;
	region->has_arrivals |= chunk->records_at != VERSION_1_PAYLOAD_BYTES && payload.contents;
	stream->passes += payload.count;
	region->passes += payload.count;
	stream->made += (payload.count + payload.dropped) * chunk->one_in;
	stream->dropped += payload.dropped;
	region->dropped += payload.dropped;
	stream->abandoned += payload.abandoned;
	region->abandoned += payload.abandoned;
	stream->unmatched += payload.unmatched;
	region->unmatched += payload.unmatched;
	stream->smis = payload.smis;
	stream->one_in = MAX(stream->one_in, payload.one_in);
	return array_push(region->chunks, region->chunk_count, *chunk) ? 0 : out_of_memory(error);
}

static int add_loss(struct capture *capture, struct passes_chunk *chunk, struct rawpmu_error *error)
{
	char *text = calloc(1, chunk->bytes + 1), *rest = text;
	int result = text ? capture_read_chunk(capture, chunk, text, error) : out_of_memory(error);

	capture->loss_unknown = true;
	for (char *line;
	     !result && capture->losses.length < MOST_LOSS_BYTES && (line = strsep(&rest, "\n"));)
		if (*line)
			buffer_add_note(&capture->losses, "%.*s", MOST_LOSS_BYTES, line);
	free(text);
	return !result && capture->losses.failed ? out_of_memory(error) : result;
}

static int add_clock(struct capture *capture, struct passes_chunk *chunk, off_t start,
		     struct rawpmu_error *error)
{
	struct clock_pair pair;
	int result =
		chunk->bytes == sizeof(pair) ?
			capture_read_chunk(capture, chunk, &pair, error) :
			damaged(capture, start, "a reading of the clock has the wrong size", error);

	return result || clock_add(&capture->clock, &pair) ? result : out_of_memory(error);
}

/* Each stream gets the recorder's pairs, beside its own. */
static void share_clock(struct capture *capture)
{
	if (!capture->stream_count)
		return;
	capture->clock.khz = capture->streams[0]->tsc_khz;
	clock_assess(&capture->clock);
	for (size_t i = 0; i < capture->stream_count; i++) {
		struct clock *clock = &capture->streams[i]->clock, own = *clock;

		*clock = capture->clock;
		clock->start = own.start;
		clock->khz = own.khz;
	}
}

/* After a loss of power, a file's last blocks can exist but hold only zeros. */
static bool only_zeros_follow(const struct capture *capture, off_t offset)
{
	char block[4096];

	for (ssize_t got; (got = pread(capture->fd, block, sizeof(block), offset)) > 0;
	     offset += got)
		if (*block || memcmp(block, block + 1, got - 1) != 0)
			return false;
	return true;
}

static int read_chunks(struct capture *capture, off_t size, struct rawpmu_error *error)
{
	off_t at = sizeof(struct capture_header);
	struct chunk_header header;
	int result = 0;

	for (; !result && size - at >= (off_t)sizeof(header);
	     at += (off_t)sizeof(header) + header.bytes) {
		struct passes_chunk chunk;

		result = read_at(capture, at, &header, sizeof(header), error);
		if (result)
			return result;
		if (capture->complete)
			return damaged(capture, at, "something follows its end", error);
		if (header.crc != checksum(0, &header, offsetof(struct chunk_header, crc)) ||
		    header.bytes > CHUNK_MAX_BYTES)
			return only_zeros_follow(capture, at) ?
				       0 :
				       damaged(capture, at, "a chunk's header fails its checksum",
					       error);
		chunk = (struct passes_chunk){ .offset = at + (off_t)sizeof(header),
					       .stream = header.stream,
					       .bytes = header.bytes,
					       .crc = header.payload_crc,
					       .records_at = header.type == CHUNK_PASSES ?
								     sizeof(struct passes_payload) :
								     VERSION_1_PAYLOAD_BYTES };
		if (size - chunk.offset < header.bytes)
			break;
		/* A chunk of another type is a later version's addition, and is skipped. */
		if (header.type == CHUNK_STREAM)
			result = add_stream(capture, &chunk, at, error);
		else if (header.type == CHUNK_PASSES || header.type == CHUNK_VERSION_1_PASSES)
			result = add_passes(capture, &chunk, at, error);
		else if (header.type == CHUNK_CLOCK)
			result = add_clock(capture, &chunk, at, error);
		else if (header.type == CHUNK_LOSS)
			result = add_loss(capture, &chunk, error);
		capture->complete = header.type == CHUNK_END;
	}
	return result;
}

int capture_open(struct capture *capture, int fd, const char *path, struct rawpmu_error *error)
{
	struct capture_header header = { 0 };
	struct stat status;
	int result;

	*capture = (struct capture){ .path = path, .fd = fd };
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return fail(error, EINVAL,
			    "%s is not a regular file, and a capture is read more than once", path);
	if (!status.st_size)
		return fail(error, ENODATA, "%s is empty: nothing was recorded", path);
	if (read_at(capture, 0, &header, MIN(sizeof(header), (size_t)status.st_size), error))
		return -error->code;
	if (!memcmp(header.magic, "PERFILE2", sizeof(header.magic)))
		return fail(error, EINVAL,
			    "%s is not a rawpmu capture, but perf's: use `perf report`", path);
	if (memcmp(header.magic, CAPTURE_MAGIC, strlen("RAWPMU")) != 0)
		return fail(error, EINVAL, "%s is not a rawpmu capture; `rawpmu record` makes one",
			    path);
	if (header.crc != checksum(0, &header, offsetof(struct capture_header, crc)) ||
	    !header.version)
		return fail(error, EBADMSG,
			    "%s is damaged: its header is cut short or changed, as by a copy in "
			    "text mode",
			    path);
	if (header.version > CAPTURE_VERSION)
		return fail(error, EINVAL,
			    "%s is in format %" PRIu32
			    ", which is newer than this rawpmu's %d: upgrade rawpmu",
			    path, header.version, CAPTURE_VERSION);
	result = read_chunks(capture, status.st_size, error);
	capture->loss_unknown |= !capture->complete;
	if (result)
		return result;
	share_clock(capture);
	result = link_threads(capture, error) ?: list_members(capture, error);
	return result ? result : name_regions(capture, error);
}

void capture_close(struct capture *capture)
{
	for (size_t i = 0; i < capture->stream_count; i++) {
		stream_free(capture->streams[i]);
		free(capture->streams[i]);
	}
	for (size_t i = 0; i < capture->region_count; i++) {
		event_list_free(&capture->regions[i].events);
		free(capture->regions[i].chunks);
		free(capture->regions[i].members);
		free_region_names(&capture->regions[i]);
	}
	buffer_free(&capture->losses);
	free(capture->clock.pairs);
	free(capture->streams);
	free(capture->regions);
	close(capture->fd);
}
