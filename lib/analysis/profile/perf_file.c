// SPDX-License-Identifier: MIT
#include "analysis/profile/perf_file.h"
#include "analysis/capture/format.h"
#include "common/support/array.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define MAGIC "PERFILE2"
#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"
enum { MAGIC_BYTES = 8, STREAM_HEADER_BYTES = 16, HEADER_BYTES = 104 };
/* Copies of an idle stack shrink some hundred times. A file that claims more is damaged. */
enum { MOST_COMPRESSION = 4096 };

struct file_block {
	void *bytes;
	size_t mapped_size; /* 0 if the bytes were allocated */
};

/* The compressed records of one file make one zstd stream, and a record may span two of them. */
struct inflater {
	ZSTD_DStream *stream;
	ZSTD_outBuffer out;
	size_t most_bytes;
	bool failed;
};

static bool has_magic(struct cursor file, const char *magic)
{
	return file.left >= MAGIC_BYTES && !memcmp(file.at, magic, MAGIC_BYTES);
}

bool is_perf_file(const char *path)
{
	char magic[MAGIC_BYTES], inside[PATH_MAX];
	struct cursor start = { magic, 0, false };
	struct stat status;
	int fd;

	snprintf(inside, sizeof(inside), "%s/data", path);
	path = access(inside, F_OK) ? path : inside;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	if (read(fd, magic, sizeof(magic)) == sizeof(magic))
		start.left = sizeof(magic);
	close(fd);
	return has_magic(start, MAGIC) || has_magic(start, BIG_ENDIAN_MAGIC) ||
	       has_magic(start, FIRST_MAGIC);
}

static int inflate_record(struct perf_file *file, struct inflater *z, struct cursor packed)
{
	ZSTD_inBuffer in = { packed.at, packed.left, 0 };

	z->stream = z->stream ?: ZSTD_createDStream();
	if (!z->stream)
		return -ENOMEM;
	z->most_bytes += MOST_COMPRESSION * packed.left;
	while (!z->failed && (in.pos < in.size || z->out.pos == z->out.size)) {
		if (z->out.pos == z->out.size) {
			size_t size = 2 * z->out.size + ZSTD_DStreamOutSize();
			void *larger = realloc(z->out.dst, size);

			if (!larger)
				return -ENOMEM;
			z->out = (ZSTD_outBuffer){ larger, size, z->out.pos };
		}
		z->failed = ZSTD_isError(ZSTD_decompressStream(z->stream, &z->out, &in)) ||
			    z->out.pos > z->most_bytes;
	}
	file->unread_bytes += z->failed ? packed.left : 0;
	return 0;
}

/* @z is NULL among records that were compressed themselves. */
static int take_record(struct perf_file *file, const char *record, struct cursor *rest,
		       struct inflater *z)
{
	struct cursor body = record_body(record);
	uint64_t number;

	switch (record_header(record).type) {
	case RECORD_TRACING_DATA:
		cursor_skip(rest, (cursor_take(&body, 4) + 7) & ~7ULL);
		return 0;
	case RECORD_AUXTRACE:
		file->trace_bytes += cursor_split(rest, cursor_take(&body, 8)).left;
		return 0;
	case RECORD_FEATURE:
		number = cursor_take(&body, 8);
		if (number < KNOWN_FEATURES)
			file->features[number] = body;
		return 0;
	case RECORD_COMPRESSED2:
		number = cursor_take(&body, 8);
		return z ? inflate_record(file, z, cursor_split(&body, number)) : 0;
	case RECORD_COMPRESSED:
		return z ? inflate_record(file, z, body) : 0;
	default:
		return array_push(file->records, file->record_count, record) ? 0 : -ENOMEM;
	}
}

static int take_records(struct perf_file *file, struct cursor records, struct inflater *z)
{
	int result = 0;

	while (!result && !records.overran && records.left >= sizeof(struct perf_event_header)) {
		const char *record = records.at;
		size_t size = record_header(record).size;

		if (size < sizeof(struct perf_event_header) || !cursor_skip(&records, size))
			break;
		result = take_record(file, record, &records, z);
	}
	file->unread_bytes += records.left;
	return result;
}

static int read_records(struct perf_file *file, struct cursor records)
{
	struct inflater z = { 0 };
	int result = take_records(file, records, &z);

	ZSTD_freeDStream(z.stream);
	if (!array_push(file->blocks, file->block_count, ((struct file_block){ z.out.dst, 0 }))) {
		free(z.out.dst);
		return -ENOMEM;
	}
	return result ?: take_records(file, (struct cursor){ z.out.dst, z.out.pos, false }, NULL);
}

struct cursor perf_file_section(const struct perf_file *file, struct cursor *description)
{
	struct cursor whole = { file->bytes, file->size, false };
	uint64_t offset = cursor_take(description, 8), size = cursor_take(description, 8);

	whole.overran = description->overran;
	cursor_skip(&whole, offset);
	return cursor_split(&whole, size);
}

/* The added records come first, since they tell how things stood before the first sample. */
static int read_added_records(struct perf_file *file)
{
	struct cursor footer = { file->bytes + file->size - 16, 16, false };
	uint64_t bytes = cursor_take(&footer, 8);

	if (!has_magic(footer, ADDED_RECORDS_MAGIC) || file->size < HEADER_BYTES + 16 ||
	    bytes > file->size - HEADER_BYTES - 16)
		return 0;
	file->size -= bytes + 16;
	return read_records(file, (struct cursor){ file->bytes + file->size, bytes, false });
}

/* After the records comes a table with a section for each feature that the header lists. */
static int read_sections(struct perf_file *file, struct cursor header)
{
	struct cursor rest = { file->bytes, file->size, false }, records;
	uint64_t size, features;

	file->attribute_bytes = cursor_take(&header, 8);
	file->attributes = perf_file_section(file, &header);
	cursor_skip(&rest, cursor_take(&header, 8));
	size = cursor_take(&header, 8);
	cursor_skip(&header, 16);
	features = cursor_take(&header, 8);
	/* perf writes the size last. A folder's records may all be in its other files. */
	file->unfinished = rest.overran || size > rest.left || (!size && !file->is_folder);
	records = cursor_split(&rest, file->unfinished ? rest.left : size);
	for (unsigned int i = 0; i < KNOWN_FEATURES; i++) {
		if (features & BIT(i)) {
			file->features[i] = perf_file_section(file, &rest);
			file->unfinished |= file->features[i].overran;
		}
	}
	return read_records(file, records);
}

static int refuse_file(struct cursor start, const char *path, struct rawpmu_error *error)
{
	if (has_magic(start, BIG_ENDIAN_MAGIC))
		return fail(error, EINVAL,
			    "%s is from a big-endian machine, which only `perf report` reads",
			    path);
	if (has_magic(start, FIRST_MAGIC))
		return fail(error, EINVAL,
			    "%s is in perf's first format, which only `perf report` reads", path);
	if (has_magic(start, CAPTURE_MAGIC))
		return fail(error, EINVAL,
			    "%s is a capture of passes, and has no samples: use `rawpmu report`",
			    path);
	return fail(error, EINVAL, "%s is not a file that `perf record` wrote%s", path,
		    start.left ? "" : ": it is empty");
}

int perf_file_parse(struct perf_file *file, const char *path, struct rawpmu_error *error)
{
	struct cursor whole = { file->bytes, file->size, false };
	uint64_t header_bytes;
	int result;

	if (file->size < STREAM_HEADER_BYTES || !has_magic(whole, MAGIC))
		return refuse_file(whole, path, error);
	cursor_skip(&whole, MAGIC_BYTES);
	header_bytes = cursor_take(&whole, 8);
	if (header_bytes == STREAM_HEADER_BYTES)
		result = read_records(file, whole);
	else
		result = read_added_records(file) ?:
				 read_sections(file, cursor_split(&whole, header_bytes - 16));
	return result ? out_of_memory(error) : 0;
}

/* Returns 0, or an error's negative number. */
static int map_file(struct perf_file *file, int fd, struct cursor *contents)
{
	struct file_block block;
	struct stat status;

	*contents = (struct cursor){ 0 };
	if (fstat(fd, &status))
		return -errno;
	file->modified = MAX(file->modified, status.st_mtime);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	block = (struct file_block){ mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
				     status.st_size };
	if (block.bytes == MAP_FAILED)
		return -errno;
	if (!array_push(file->blocks, file->block_count, block)) {
		munmap(block.bytes, block.mapped_size);
		return -ENOMEM;
	}
	*contents = (struct cursor){ block.bytes, block.mapped_size, false };
	return 0;
}

static int map_in_folder(struct perf_file *file, int folder, const char *name,
			 struct cursor *contents)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK), result;

	if (fd < 0)
		return -errno;
	result = map_file(file, fd, contents);
	close(fd);
	return result;
}

/* Under --threads, each of perf's threads writes bare records to data.0, data.1 and so on. */
static int read_thread_files(struct perf_file *file, int folder, const char *path,
			     struct rawpmu_error *error)
{
	for (unsigned int i = 0;; i++) {
		struct cursor records = { 0 };
		char name[24];
		int result;

		snprintf(name, sizeof(name), "data.%u", i);
		result = map_in_folder(file, folder, name, &records) ?: read_records(file, records);
		if (result == -ENOENT)
			return 0;
		if (result)
			return fail(error, -result, "cannot read %s/%s: %s", path, name,
				    errno_text(-result));
	}
}

int perf_file_open(struct perf_file *file, int fd, const char *path, struct rawpmu_error *error)
{
	struct cursor contents = { 0 };
	int result = map_in_folder(file, fd, "data", &contents);

	file->is_folder = result != -ENOTDIR;
	if (result == -ENOENT)
		return fail(
			error, EINVAL,
			"%s is not a folder that `perf record` wrote. For a folder of captures, "
			"use `rawpmu report`",
			path);
	if (!file->is_folder)
		result = map_file(file, fd, &contents);
	if (result)
		return fail(error, -result, "cannot read %s: %s", path, errno_text(-result));
	file->bytes = contents.at;
	file->size = contents.left;
	result = perf_file_parse(file, path, error);
	if (!result && !file->is_folder && file->features[FEATURE_DIR_FORMAT].left &&
	    !strcmp(basename(path), "data"))
		return fail(error, EINVAL, "%s is only part of a recording: give its folder", path);
	return result || !file->is_folder ? result : read_thread_files(file, fd, path, error);
}

void perf_file_free(struct perf_file *file)
{
	for_each_item(block, file->blocks, file->block_count) {
		if (block->mapped_size)
			munmap(block->bytes, block->mapped_size);
		else
			free(block->bytes);
	}
	free(file->blocks);
	free((void *)file->records);
}
