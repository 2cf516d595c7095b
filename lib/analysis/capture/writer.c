// SPDX-License-Identifier: MIT
#include "analysis/capture/writer.h"

#include <string.h>
#include <sys/uio.h>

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
	struct capture_header header = { .version = CAPTURE_VERSION };

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	header.crc = checksum(0, &header, offsetof(struct capture_header, crc));
	*writer = (struct capture_writer){ .fd = fd };
	write_parts(writer, &(struct iovec){ &header, sizeof(header) }, 1);
}

uint32_t writer_add_stream(struct capture_writer *writer, uint32_t run, const char *description,
			   size_t bytes)
{
	if (writer->streams == CAPTURE_MAX_STREAMS && !writer->failure)
		writer->failure = E2BIG;
	write_chunk(writer, CHUNK_STREAM, writer->streams, &(struct stream_payload){ .run = run },
		    sizeof(struct stream_payload), description, bytes);
	return writer->streams++;
}

void writer_add_passes(struct capture_writer *writer, uint32_t stream,
		       const struct passes_payload *payload, const void *records, size_t count,
		       size_t record_bytes)
{
	struct passes_payload whole = *payload;

	whole.count = count;
	whole.least_tsc = count ? UINT64_MAX : 0;
	for (size_t i = 0; i < count; i++) {
		const struct record *record =
			(const void *)((const char *)records + i * record_bytes);

		whole.least_tsc = MIN(whole.least_tsc, MIN(record->tsc[0], record->tsc[1]));
		whole.greatest_tsc = MAX(whole.greatest_tsc, MAX(record->tsc[0], record->tsc[1]));
		whole.contents |= record->opener == OPENER_ARRIVED ? CONTAINS_ARRIVALS : 0;
	}
	write_chunk(writer, CHUNK_PASSES, stream, &whole, sizeof(whole), records,
		    count * record_bytes);
	if (writer->failure)
		return;
	writer->passes += count;
	writer->dropped += payload->dropped;
	writer->abandoned += payload->abandoned;
	writer->unmatched += payload->unmatched;
}

void writer_add_clock(struct capture_writer *writer, const struct clock_pair *pair)
{
	write_chunk(writer, CHUNK_CLOCK, 0, pair, sizeof(*pair), NULL, 0);
	writer->clock_pairs++;
}

void writer_add_loss(struct capture_writer *writer, const char *reasons)
{
	write_chunk(writer, CHUNK_LOSS, 0, reasons, strlen(reasons), NULL, 0);
}

void writer_finish(struct capture_writer *writer)
{
	write_chunk(writer, CHUNK_END, 0, NULL, 0, NULL, 0);
}
