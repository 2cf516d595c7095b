/* SPDX-License-Identifier: MIT */
/* How a region was measured: its backend, fence, CPU, sampling and caveats. */
#ifndef CLI_VIEW_PROVENANCE_H
#define CLI_VIEW_PROVENANCE_H

#include "analysis/capture/capture.h"
#include "analysis/capture/coverage.h"
#include "common/metrics/select.h"
#include "view/json.h"
#include "view/text.h"

/* One fact a line, with the caveats of @metrics, which may be NULL. The caller frees the text. */
char *provenance(const struct capture *capture, const struct captured_region *region,
		 const struct metric_list *metrics);
/* Adds the region's name, those lines and its streams to the open object. */
void json_provenance(struct json *json, const struct capture *capture,
		     const struct captured_region *region, const struct metric_list *metrics);
/* Adds a line for each reason why a survey has no counts of some events. */
void add_survey_gaps(struct buffer *lines, const struct coverage *coverage);
/* What goes before the word "dropped". */
struct cell dropped_cell(uint64_t dropped, bool loss_unknown);
/* Says how many passes were abandoned and how many leaves unmatched. The caller frees it. */
char *unpaired_text(uint64_t abandoned, uint64_t unmatched, bool of_hooks);

#endif
