// SPDX-License-Identifier: MIT
/*
 * Fuzzes the reader of captures. Most inputs have their checksums corrected first, since otherwise
 * the code behind those checks would never be reached.
 */
#include "analysis/diff/compare.h"
#include "analysis/explain/explain.h"
#include "analysis/query/view.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *bytes = malloc(size + 1);
	int fd = memfd_create("capture", 0);
	struct rawpmu_error error = { 0 };
	struct capture capture;

	REQUIRE(bytes);
	memcpy(bytes, data, size);
	if (size % 16)
		mend_checksums(bytes, size);
	REQUIRE(write(fd, bytes, size) == (ssize_t)size);
	free(bytes);
	if (capture_open(&capture, fd, "input", &error))
		REQUIRE(*error.text);
	for (size_t i = 0; !error.code && i < capture.region_count; i++) {
		struct selection all = select_all(&capture, &capture.regions[i]);

		analyse(&all);
	}
	if (!error.code)
		analyse_flow(&capture);
	capture_close(&capture);
	return 0;
}
