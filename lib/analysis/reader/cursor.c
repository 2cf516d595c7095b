// SPDX-License-Identifier: MIT
#include "analysis/reader/cursor.h"

#include <stdlib.h>

static int start_region(struct batch_source *source, const struct rawpmu_passes *passes,
			const struct captured_region *region, struct rawpmu_error *error)
{
	source->selection = select_all(&passes->capture, region);
	source->selection.clean = passes->opts.flags & RAWPMU_PASSES_CLEAN;
	source->selection.with_context = true;
	source->columns = passes->sheet.count;
	source->sources = calloc(source->columns, sizeof(*source->sources));
	return source->sources ?
		       sheet_find_sources(&passes->sheet, region, source->sources, error) :
		       out_of_memory(error);
}

void cursor_free(struct cursor *cursor)
{
	shares_reset(&cursor->shares);
	producer_reset(&cursor->producer);
	free(cursor->source.sources);
	cursor->source.sources = NULL;
}

int cursor_next(struct cursor *cursor, const struct rawpmu_passes *passes, struct ArrowArray *array,
		struct rawpmu_error *error)
{
	struct batch_source *source = &cursor->source;

	*array = (struct ArrowArray){ 0 };
	for (; cursor->region < passes->capture.region_count; cursor->region++) {
		const struct captured_region *region = &passes->capture.regions[cursor->region];
		int result;

		if (!region_is_wanted(region, passes->opts.region))
			continue;
		result = source->sources ? 0 : start_region(source, passes, region, error);
		if (result)
			return result;
		result = region->flow ? producer_next(&cursor->producer, source, array, error) :
					shares_next(&cursor->shares, source, array, error);
		if (result || array->release)
			return result;
		cursor_free(cursor);
	}
	return 0;
}
