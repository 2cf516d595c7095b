/* SPDX-License-Identifier: MIT */
/* The Arrow schema of a sheet. */
#ifndef ANALYSIS_READER_SCHEMA_H
#define ANALYSIS_READER_SCHEMA_H

#include "analysis/sheet/sheet.h"

#include <rawpmu/analysis.h>

static inline bool is_text_column(size_t column)
{
	return column == SHEET_REGION || column == SHEET_FLAGS;
}

/* The schema owns copies of its texts. On failure it is left released. */
int export_schema(const struct sheet *sheet, const char *description, struct ArrowSchema *schema,
		  struct rawpmu_error *error);

#endif
