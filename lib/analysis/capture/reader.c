// SPDX-License-Identifier: MIT
/* Opening a capture reads each chunk's header. A payload is checked when it is first read. */
#include "analysis/capture/capture.h"
#include "analysis/capture/threads.h"
#include "common/events/rules.h"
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

static bool belong_together(const struct stream *a, const struct stream *b)
{
	return !strcmp(a->name, b->name) && same_stages(a, b) &&
	       !strcmp(a->cpu.unit, b->cpu.unit) && a->cpu.uarch == b->cpu.uarch;
}

static int assign_column(struct captured_region *region, struct stream *stream, unsigned int index,
			 struct rawpmu_error *error)
{
	struct stream_event *wanted = &stream->events[index];
	struct event event = { .config = wanted->config,
			       .extra_value = wanted->extra,
			       .has_extra = wanted->extra,
			       .modes = wanted->modes };

	for (size_t i = 0; i < region->events.count; i++) {
		const struct event *known = &region->events.events[i];
		bool taken = false;

		/* A session may count one event twice. */
		for (unsigned int earlier = 0; earlier < index; earlier++)
			taken |= stream->events[earlier].column == 1 + i;
		wanted->column = 1 + i;
		if (!taken && known->config == event.config &&
		    known->extra_value == event.extra_value && known->modes == event.modes)
			return 0;
	}
	if (region->events.count == REGION_MAX_EVENTS)
		return fail(error, E2BIG, "region '%s' has more than the limit of %d events",
			    stream->name, REGION_MAX_EVENTS);
	copy_text(event.name, sizeof(event.name), wanted->name);
	copy_text(event.native, sizeof(event.native), wanted->native);
	event_apply_rules(&stream->cpu, &event, NULL);
	wanted->column = region->columns++;
	return event_list_add(&region->events, &event, error);
}

static int add_to_region(struct capture *capture, struct stream *stream, struct rawpmu_error *error)
{
	struct captured_region *region, fresh = { .first = stream,
						  .columns = 1,
						  .flags_known = stream->flags_known,
						  .rows = 1 + stream->stage_count };
	int result = 0;

	while (stream->region < capture->region_count &&
	       !belong_together(capture->regions[stream->region].first, stream))
		stream->region++;
	if (stream->region == CAPTURE_MAX_REGIONS)
		return fail(error, E2BIG, "%s has more than the limit of %d regions", capture->path,
			    CAPTURE_MAX_REGIONS);
	if (stream->region == capture->region_count &&
	    !array_push(capture->regions, capture->region_count, fresh))
		return out_of_memory(error);
	region = &capture->regions[stream->region];
	region->flags_known &= stream->flags_known;
	for (unsigned int i = 0; i < stream->event_count && !result; i++)
		result = assign_column(region, stream, i, error);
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
	else if (payload.encoding || payload.selection)
		return fail(
			error, EINVAL,
			"%s has passes in a form that is newer than this rawpmu: upgrade rawpmu",
			capture->path);
	if (bytes != (size_t)payload.count * record_bytes(&stream->layout))
		return damaged(capture, start, "passes do not fit their stream", error);
	region = &capture->regions[stream->region];
	chunk->earlier_passes = stream->passes;
	stream->passes += payload.count;
	region->passes += payload.count;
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
	if (!result)
		result = link_threads(capture, error);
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
		free_region_names(&capture->regions[i]);
	}
	buffer_free(&capture->losses);
	free(capture->streams);
	free(capture->regions);
	close(capture->fd);
}
