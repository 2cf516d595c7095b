// SPDX-License-Identifier: MIT
/* perf.data files. */
#include "commands/profile/perf_data.h"
#include "fuzz.h"

const struct command *current_command;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct perf_data data = { .path = "input", .bytes = (const char *)bytes, .size = size };
	struct rawpmu_error error = { 0 };

	if (perf_data_parse(&data, &error))
		REQUIRE(*error.text);
	for (size_t i = 0; !error.code && i < data.record_count; i++) {
		size_t offset = data.timeline[i].value;
		struct sample sample;

		REQUIRE(!i || data.timeline[i - 1].key <= data.timeline[i].key);
		if (header_at(&data, offset).type != PERF_RECORD_SAMPLE)
			continue;
		REQUIRE(read_sample(&data, offset, &sample));
		REQUIRE(sample.chain + 8 * sample.depth <= data.bytes + size);
	}
	perf_data_free(&data);
	return 0;
}
