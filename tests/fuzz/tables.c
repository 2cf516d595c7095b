// SPDX-License-Identifier: MIT
/* perf's JSON tables, and the events and metrics that a damaged one might define. */
#include "fuzz.h"
#include "common/events/spec.h"
#include "common/metrics/metric.h"
#include "common/metrics/select.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct catalog catalog = { .cpu = SAPPHIRE_RAPIDS, .table_tried = true };
	struct rawpmu_error error;

	if (!table_add_json(&catalog.table, &catalog.cpu, text_of(data, size), &error)) {
		struct metric_list metrics = { 0 };
		struct event event;

		for (size_t i = 0; i < catalog.table.event_count; i++)
			event_parse(&catalog, catalog.table.events[i].name, MODE_USER, &event,
				    &error);
		metric_list_parse(&catalog, "topdown3", &metrics, &error);
		metric_list_free(&metrics);
	}
	catalog_free(&catalog);
	return 0;
}
