// SPDX-License-Identifier: MIT
#include "os/capture_view.h"
#include "analysis/flow/flow.h"
#include "os/memory.h"
#include "os/messages.h"

#include <inttypes.h>

static void refuse_empty_flow(const struct flow *flow)
{
	for (const struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
		const char *name = region_title(hop->region);

		if (!hop->region->passes)
			die(STATUS_UNMEASURED, "region '%s' of %s has no pass", name,
			    flow->capture->path);
		if (hop == flow->hops || hop->link.joined)
			continue;
		die(STATUS_UNMEASURED,
		    "no pass of '%s' can be joined to one of '%s': %" PRIu64
		    " have no earlier pass with their tag, and %" PRIu64 " are ambiguous. %s",
		    name, region_title(hop[-1].region), hop->link.no_earlier, hop->link.ambiguous,
		    hop->link.reversed ?
			    "Their tags come later: check the flow's order, and that the TSCs agree" :
		    hop->link.ambiguous ?
			    "Give each message a tag of its own, and sample only by tag" :
			    "Each region must pass the same tag to rawpmu_leave()");
	}
	die(STATUS_UNMEASURED,
	    "no message has a pass in every region of '%s'. If they are sampled, sample them by tag",
	    region_title(&flow->region));
}

static void warn_of_left_out(const struct capture_view *view)
{
	warn("left out, for lack of '%s': %s", view->missing, buffer_text(&view->left_out));
}

static void require_region(const struct capture *capture, const char *region)
{
	SCOPED_BUFFER(titles);

	for_each_item(known, capture->regions, capture->region_count) {
		if (region_is_wanted(known, region))
			return;
		buffer_add_item(&titles, region_title(known));
	}
	if (titles.length)
		die(STATUS_UNMEASURED, "%s has no region '%s'; it has %s", capture->path, region,
		    buffer_text(&titles));
}

void open_view(struct capture_view *view, struct capture *capture, struct capture_source source,
	       const struct query *query, const char *region)
{
	struct rawpmu_error error;
	const char *path;

	/* The query may make the region that is named. */
	open_capture(capture, source, query->flow || query->key_count ? NULL : region);
	path = capture->path;
	check_reading(view_open(view, capture, query, region, &error), &error);
	if (view->flow && !view->flow->region.passes)
		refuse_empty_flow(view->flow);
	if (view->flow && view->flow->agreement.least_ns > 0)
		warn("in %s the CPUs' TSCs seem to be at least %.0f ns apart, and the waits as wrong",
		     path, view->flow->agreement.least_ns);
	if (view->missing && !view->sieve_count)
		die(STATUS_USAGE, "nothing in %s is named '%s'; there are %s", path, view->missing,
		    buffer_text(&view->offered));
	if (view->missing)
		warn_of_left_out(view);
	if (!capture->region_count && !view->sieve_count)
		die(STATUS_UNMEASURED, "%s has no region '%s'", path, region);
	if (!capture->region_count)
		die(STATUS_UNMEASURED, "no pass of %s matches %s", path,
		    query->condition_text ? query->condition_text : "the query");
	require_region(capture, region);
}

void open_live_view(struct capture_view *view, struct capture *capture, const struct query *query,
		    const char *region)
{
	static bool has_warned;
	struct rawpmu_error error;

	if (view_open(view, capture, query, region, &error))
		die_of(&error);
	if (view->missing && !has_warned)
		warn_of_left_out(view);
	has_warned |= !!view->missing;
}

void close_view(struct capture_view *view, struct capture *capture)
{
	view_close(view, capture);
	capture_close(capture);
}
