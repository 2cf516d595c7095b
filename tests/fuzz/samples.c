// SPDX-License-Identifier: MIT
/* perf.data files. */
#include "analysis/profile/coverage.h"
#include "fuzz.h"

static volatile uint64_t last_address;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct perf_data data = { .path = "input",
				  .file = { .bytes = (const char *)bytes, .size = size } };
	struct rawpmu_error error = { 0 };

	if (perf_data_parse(&data, &error))
		REQUIRE(*error.text);
	else if (coverage_of(&data).present)
		REQUIRE(!memcmp(bytes + data.file.size - 8, COVERAGE_MAGIC, 8));
	for (size_t i = 0; !error.code && i < data.record_count; i++) {
		struct mapping_change change;
		struct sample sample;

		REQUIRE(!i || data.timeline[i - 1].key <= data.timeline[i].key);
		if (timeline_sample(&data, i, &sample)) {
			REQUIRE(sample.event->samples);
			/* The sanitiser checks that the whole chain lies in the record's memory. */
			for (size_t depth = 0; depth < sample.depth; depth++)
				last_address = chain_entry(&sample, depth);
			continue;
		}
		change = timeline_change(&data, i);
		REQUIRE(change.kind != MAPPING_ADDED || strlen(change.mapping.path) < UINT16_MAX);
	}
	perf_data_free(&data);
	return 0;
}
