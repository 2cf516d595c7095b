// SPDX-License-Identifier: MIT
/* Event lists, through to their placement. */
#include "fuzz.h"
#include "common/events/list.h"
#include "common/placement/clash.h"
#include "common/placement/excess.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct assignment assignments[EVENTS_MAX];
	struct catalog *catalog = catalog_by_size(size);
	struct counter_set set = module_counters(&catalog->cpu, true);
	struct event_list list = { 0 };
	struct rawpmu_error error = { 0 };
	char *text = text_of(data, size);

	if (!event_list_parse(catalog, text, MODE_USER, &list, &error)) {
		for (size_t i = 0; i < list.count; i++)
			REQUIRE(list.events[i].modes &&
				!(list.events[i].config & ~catalog->cpu.config_bits));
		place_drop_excess(&list, &set, NULL);
		place_or_explain(&list, &set, size % 5 ? EVENTS_MAX : 1, assignments, &error);
	} else {
		REQUIRE(error.code && *error.text);
	}
	event_list_free(&list);
	free(text);
	return 0;
}
