// SPDX-License-Identifier: MIT
#include "commands/export/export.h"
#include "os/capture_file.h"

void export_passes(struct export *export, void (*before)(void *data), pass_visitor *visit,
		   void *data)
{
	for (size_t i = 0; i < export->capture->region_count; i++) {
		struct selection selection =
			select_all(export->capture, &export->capture->regions[i]);
		struct rawpmu_error error;

		if (!region_is_wanted(selection.region, export->region))
			continue;
		export->current = selection.region;
		selection.clean = export->clean;
		selection.with_context = true;
		selection.tallies = export->tallies;
		if (before)
			before(data);
		check_reading(each_pass(&selection, visit, data, &error), &error);
	}
}
