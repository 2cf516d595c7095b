// SPDX-License-Identifier: MIT
/* Metric formulas, through to their values. */
#include "fuzz.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/metric.h"
#include "common/metrics/select.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const double counts[EVENTS_MAX] = { 7, 0, -3, NAN, 1e300 };
	struct rawpmu_error error = { 0 };
	char *text = text_of(data, size);
	struct metric metric;

	if (!metric_from_text(catalog_by_size(size), text, &metric, &error)) {
		struct event_list *inputs = &metric.inputs;

		for (size_t i = 0; i < inputs->count; i++)
			inputs->events[i].modes = MODE_USER;
		REQUIRE(isfinite(metric_evaluate(&metric,
						 &(struct readings){ inputs->events, counts,
								     inputs->count, 1, 1 },
						 &error)) ||
			error.code);
	}
	metric_free(&metric);
	free(text);
	return 0;
}
