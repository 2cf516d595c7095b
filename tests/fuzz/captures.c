// SPDX-License-Identifier: MIT
/*
 * Fuzzes the reader of captures. Most inputs have their checksums corrected first, since otherwise
 * the code behind those checks would never be reached.
 */
#include "analysis/diff/compare.h"
#include "analysis/explain/explain.h"
#include "analysis/query/view.h"
#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A few bytes can rightly unpack to more, which would only take long. */
enum { MOST_RECORDS = 20000 };
enum {
	RECORDER_AT = sizeof(struct capture_header) + sizeof(struct chunk_header) +
		      offsetof(struct origin_payload, recorder)
};

static void mend_checksums(uint8_t *bytes, size_t size)
{
	struct chunk_header header;

	for (size_t at = sizeof(struct capture_header); at + sizeof(header) <= size;
	     at += sizeof(header) + header.bytes) {
		memcpy(&header, bytes + at, sizeof(header));
		header.payload_crc = checksum(0, bytes + at + sizeof(header),
					      MIN(header.bytes, size - at - sizeof(header)));
		header.crc = checksum(0, &header, offsetof(struct chunk_header, crc));
		memcpy(bytes + at, &header, sizeof(header));
	}
}

static void analyse(const struct selection *selection)
{
	static struct explanation explanation;
	struct rawpmu_error error;
	struct estimate estimate;

	explain_tail(selection, PERCENTILE(60), &explanation, &error);
	explanation_free(&explanation);
	estimate_statistics(selection,
			    &(struct statistic){ selection->region->rows - 1, 0, PERCENTILE(90) },
			    1, &estimate, &error);
}

/* The flow goes through the first regions, and is split by a bit of the tag. */
static void analyse_flow(struct capture *capture)
{
	struct query query = { .fields = { { "odd", 0, 1 } }, { "odd" }, 1, 1 };
	struct rawpmu_error error = { 0 };
	struct capture_view view;
	SCOPED_BUFFER(names);

	for (size_t i = 0; i < MIN(capture->region_count, 3); i++)
		buffer_add_item(&names, region_title(&capture->regions[i]));
	query.flow = buffer_text(&names);
	if (view_open(&view, capture, &query, NULL, &error))
		REQUIRE(*error.text);
	for (size_t i = 0; !error.code && i < capture->region_count; i++) {
		struct selection all = select_all(capture, &capture->regions[i]);

		analyse(&all);
	}
	view_close(&view, capture);
}

static void analyse_all(struct capture *capture, int result, const struct rawpmu_error *error)
{
	uint64_t records = 0;

	REQUIRE(!result || *error->text);
	for (size_t i = 0; i < capture->region_count; i++)
		records += capture->regions[i].kept;
	for (size_t i = 0; !result && records <= MOST_RECORDS && i < capture->region_count; i++) {
		struct selection all = select_all(capture, &capture->regions[i]);

		analyse(&all);
	}
	if (!result && records <= MOST_RECORDS)
		analyse_flow(capture);
	capture_close(capture);
}

static int file_of(uint8_t *bytes, size_t size, char path[32])
{
	int fd = memfd_create("capture", 0);

	if (size % 16)
		mend_checksums(bytes, size);
	REQUIRE(write(fd, bytes, size) == (ssize_t)size);
	snprintf(path, 32, "/proc/self/fd/%d", fd);
	return fd;
}

/* One input in three is read beside another recorder's copy of itself, through a window. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *bytes = malloc(size + RECORDER_AT + 1);
	struct rawpmu_error error = { 0 };
	struct capture capture;
	char paths[2][32];
	int fds[2];

	REQUIRE(bytes);
	memcpy(bytes, data, size);
	fds[0] = file_of(bytes, size, paths[0]);
	bytes[RECORDER_AT] = size;
	fds[1] = file_of(bytes, size, paths[1]);
	free(bytes);
	analyse_all(&capture,
		    size % 3 ?
			    capture_open(&capture, dup(fds[0]), "input", &error) :
			    capture_open_paths(&capture, (const char *[]){ paths[0], paths[1] }, 2,
					       &(struct window_request){ "30us", "1h" }, &error),
		    &error);
	close(fds[0]);
	close(fds[1]);
	return 0;
}
