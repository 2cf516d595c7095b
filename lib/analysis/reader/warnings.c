// SPDX-License-Identifier: MIT
#include "analysis/reader/warnings.h"
#include "analysis/flow/flow.h"
#include "analysis/query/checks.h"
#include "common/support/array.h"

#include <inttypes.h>

static void warn_of_link(struct buffer *lines, const struct hop *hop)
{
	const char *name = region_title(hop->region), *before = region_title(hop[-1].region);

	if (hop->link.no_earlier)
		buffer_add_note(lines,
				"left out, since no earlier pass of %s has their tag: %" PRIu64
				" of %" PRIu64 " passes of %s",
				before, hop->link.no_earlier, hop->region->passes, name);
	if (hop->link.ambiguous)
		buffer_add_note(
			lines,
			"left out, since they may come from more than one use of their tag: %" PRIu64
			" of %" PRIu64 " passes of %s. Those may well be the slowest",
			hop->link.ambiguous, hop->region->passes, name);
	if (hop->link.no_later)
		buffer_add_note(lines,
				"%" PRIu64 " of %" PRIu64
				" passes of %s led to no joined pass of %s",
				hop->link.no_later, hop[-1].region->passes, before, name);
}

static void warn_of_flow(struct buffer *lines, const struct flow *flow)
{
	const struct captured_region *first = flow->hops->region;

	if (flow->agreement.least_ns > 0)
		buffer_add_note(
			lines,
			"in %s the CPUs' TSCs seem to be at least %.0f ns apart, and the waits as wrong",
			flow->capture->path, flow->agreement.least_ns);
	else if (flow->agreement.source == AGREEMENT_UNKNOWN)
		buffer_add_note(lines, "the capture cannot show whether the CPUs' TSCs agree");
	if (flow->region.has_arrivals && flow->arrivals.usable < first->passes)
		buffer_add_note(lines,
				"%" PRIu64 " of %" PRIu64 " passes of %s have no usable arrival "
				"time, so their messages are timed from the start of that pass",
				first->passes - flow->arrivals.usable, first->passes,
				region_title(first));
	for (unsigned int i = 1; i < flow->hop_count; i++)
		warn_of_link(lines, &flow->hops[i]);
}

static void warn_of_region(struct buffer *lines, const struct captured_region *region)
{
	if (region->dropped)
		buffer_add_note(lines, "%" PRIu64 " passes of %s were dropped, and have no row",
				region->dropped, region_title(region));
	if (region->has_nesting)
		buffer_add_note(lines, "in %s, " NESTING_NOTE, region_title(region));
	if (region->is_thinned)
		buffer_add_note(lines,
				"%s is thinned, so its rows are mostly slow passes: count each "
				"row as many times as its weight",
				region_title(region));
	for_each_item(member, region->members, region->member_count) {
		if (member->stream->cpu.emulated)
			buffer_add_note(lines, EMULATED_NOTE);
		if (member->stream->one_in > 1)
			buffer_add_note(lines, "%s was sampled, so only some passes have a row",
					region_title(region));
	}
}

void add_selection_warnings(struct buffer *lines, const struct capture *capture,
			    const struct capture_view *view, const char *region)
{
	add_loss_warning(lines, capture);
	if (view->missing)
		buffer_add_note(lines, "left out, for lack of '%s': %s", view->missing,
				buffer_text(&view->left_out));
	if (view->flow)
		warn_of_flow(lines, view->flow);
	for_each_item(candidate, capture->regions, capture->region_count)
		if (region_is_wanted(candidate, region))
			warn_of_region(lines, candidate);
}
