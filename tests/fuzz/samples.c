// SPDX-License-Identifier: MIT
/* perf.data files. */
#include "analysis/profile/coverage.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct perf_data data = { .path = "input", .bytes = (const char *)bytes, .size = size };
	struct rawpmu_error error = { 0 };

	if (perf_data_parse(&data, &error))
		REQUIRE(*error.text);
	else if (coverage_of(&data).present)
		REQUIRE(!memcmp(bytes + size - 8, COVERAGE_MAGIC, 8));
	for (size_t i = 0; !error.code && i < data.record_count; i++) {
		struct perf_event_header header;
		struct sample sample;

		REQUIRE(!i || data.timeline[i - 1].key <= data.timeline[i].key);
		memcpy(&header, bytes + data.timeline[i].value, sizeof(header));
		if (header.type != PERF_RECORD_SAMPLE) {
			struct mapping_change change = timeline_change(&data, i);

			REQUIRE((change.kind == MAPPING_ADDED) ==
				(header.type == PERF_RECORD_MMAP2));
			continue;
		}
		REQUIRE(timeline_sample(&data, i, &sample));
		REQUIRE(sample.chain + 8 * sample.depth <= data.bytes + size);
	}
	perf_data_free(&data);
	return 0;
}
