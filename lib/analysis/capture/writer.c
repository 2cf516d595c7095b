// SPDX-License-Identifier: MIT
#include "analysis/capture/writer.h"

#include <string.h>
#include <sys/uio.h>

/* Passes that lie this near to the clock's pairs are within so many nanoseconds of their times. */
#define NEAR_TICKS BIT(31)
#define NEAR_NS 5000000000

static void write_parts(struct capture_writer *writer, struct iovec *parts, int count)
{
	while (count && !writer->failure) {
		ssize_t written = writev(writer->fd, parts, count);

		if (written < 0) {
			writer->failure = errno == EINTR ? 0 : errno;
			continue;
		}
		writer->bytes += written;
		for (; count && (size_t)written >= parts->iov_len; count--)
			written -= (ssize_t)parts++->iov_len;
		if (count)
			*parts = (struct iovec){ (char *)parts->iov_base + written,
						 parts->iov_len - written };
	}
}

static void write_chunk(struct capture_writer *writer, enum chunk_type type, uint32_t stream,
			const void *head, size_t head_bytes, const void *body, size_t body_bytes)
{
	struct chunk_header header = { type, stream, head_bytes + body_bytes,
				       checksum(checksum(0, head, head_bytes), body, body_bytes),
				       0 };
	struct iovec parts[] = { { &header, sizeof(header) },
				 { (void *)head, head_bytes },
				 { (void *)body, body_bytes } };

	header.crc = checksum(0, &header, offsetof(struct chunk_header, crc));
	write_parts(writer, parts, ARRAY_SIZE(parts));
}

void writer_start(struct capture_writer *writer, int fd)
{
	*writer = (struct capture_writer){ 0 };
	writer_continue(writer, fd);
}

void writer_continue(struct capture_writer *writer, int fd)
{
	struct capture_header header = { .version = CAPTURE_VERSION };

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	header.crc = checksum(0, &header, offsetof(struct capture_header, crc));
	writer->fd = fd;
	writer->bytes = writer->clock_pairs = writer->clock_due = writer->streams = 0;
	writer->pass_ticks = writer->pair_ticks = writer->pair_ns = (struct range){ UINT64_MAX, 0 };
	writer->has_news = false;
	write_parts(writer, &(struct iovec){ &header, sizeof(header) }, 1);
}

void writer_add_origin(struct capture_writer *writer, const struct origin_payload *origin)
{
	write_chunk(writer, CHUNK_ORIGIN, 0, origin, sizeof(*origin), NULL, 0);
}

uint32_t writer_add_stream(struct capture_writer *writer, uint32_t run, const char *description,
			   size_t bytes)
{
	if (writer->streams == CAPTURE_MAX_STREAMS && !writer->failure)
		writer->failure = E2BIG;
	write_chunk(writer, CHUNK_STREAM, writer->streams, &(struct stream_payload){ .run = run },
		    sizeof(struct stream_payload), description, bytes);
	writer->described++;
	return writer->streams++;
}

static void survey_records(struct passes_payload *payload, const void *records, size_t count,
			   size_t record_bytes)
{
	struct range ticks = { UINT64_MAX, 0 };

	if (payload->greatest_tsc)
		ticks = (struct range){ payload->least_tsc, payload->greatest_tsc };
	for (size_t i = 0; i < count; i++) {
		const struct record *record =
			(const void *)((const char *)records + i * record_bytes);

		range_add(&ticks, record->tsc[0]);
		range_add(&ticks, record->tsc[1]);
		payload->contents |= record->opener == OPENER_ARRIVED ? CONTAINS_ARRIVALS : 0;
	}
	payload->count = count;
	payload->least_tsc = count ? ticks.least : 0;
	payload->greatest_tsc = ticks.greatest;
}

static void count_written(struct capture_writer *writer, const struct passes_payload *payload,
			  uint64_t passes)
{
	if (writer->failure)
		return;
	writer->passes += passes;
	writer->kept += payload->count;
	writer->dropped += payload->dropped;
	writer->abandoned += payload->abandoned;
	writer->unmatched += payload->unmatched;
	writer->has_nesting |= !!(payload->contents & CONTAINS_NESTING);
	writer->has_news |= passes || payload->dropped || payload->abandoned || payload->unmatched;
	if (!passes)
		return;
	range_add(&writer->pass_ticks, payload->least_tsc);
	range_add(&writer->pass_ticks, payload->greatest_tsc);
}

void writer_add_passes(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const void *records, size_t count,
		       size_t record_bytes)
{
	struct passes_payload whole = *payload;

	survey_records(&whole, records, count, record_bytes);
	write_chunk(writer, CHUNK_PASSES, stream, &whole, sizeof(whole), records,
		    count * record_bytes);
	count_written(writer, &whole, count);
}

void writer_add_packed(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const struct record_layout *layout,
		       const struct chunk_contents *contents)
{
	uint32_t thinned = contents->thinning.passes;
	struct {
		struct passes_payload payload;
		struct thinning_payload thinning;
	} head = { *payload, contents->thinning };

	if (!writer->failure && !writer->columns && !(writer->columns = column_writer_new()))
		writer->failure = ENOMEM;
	if (writer->failure)
		return;
	survey_records(&head.payload, contents->records, contents->count, record_bytes(layout));
	head.payload.encoding = ENCODING_PACKED;
	head.payload.selection = thinned ? SELECTION_THINNED : SELECTION_ALL;
	put_contents(writer->columns, layout, contents);
	if (writer->columns->failed)
		writer->failure = ENOMEM;
	write_chunk(writer, CHUNK_PASSES, stream, &head,
		    thinned ? sizeof(head) : sizeof(head.payload), writer->columns->frame.dst,
		    writer->columns->frame.pos);
	count_written(writer, &head.payload, thinned ?: contents->count);
}

void writer_add_clock(struct capture_writer *writer, const struct clock_pair *pair)
{
	write_chunk(writer, CHUNK_CLOCK, 0, pair, sizeof(*pair), NULL, 0);
	writer->clock_pairs++;
	range_add(&writer->pair_ticks, pair->tsc);
	range_add(&writer->pair_ns, pair->unix_ns);
}

void writer_add_loss(struct capture_writer *writer, const char *reasons)
{
	write_chunk(writer, CHUNK_LOSS, 0, reasons, strlen(reasons), NULL, 0);
	writer->has_news |= !writer->failure;
}

void writer_finish(struct capture_writer *writer)
{
	struct range passes = writer->pass_ticks, pairs = writer->pair_ticks;
	struct end_payload end = { (int64_t)(writer->pair_ns.least - NEAR_NS),
				   (int64_t)(writer->pair_ns.greatest + NEAR_NS) };
	bool is_known = writer->clock_pairs &&
			pairs.least - MIN(pairs.least, passes.least) < NEAR_TICKS &&
			MAX(pairs.greatest, passes.greatest) - pairs.greatest < NEAR_TICKS;

	write_chunk(writer, CHUNK_END, 0, &end, is_known ? sizeof(end) : 0, NULL, 0);
	column_writer_free(writer->columns);
	writer->columns = NULL;
}
