// SPDX-License-Identifier: MIT
#include "os/capture_view.h"
#include "analysis/flow/flow.h"
#include "analysis/query/checks.h"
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

void open_view(struct capture_view *view, struct capture *capture, struct capture_source source,
	       const struct query *query, const char *region)
{
	struct rawpmu_error error;
	SCOPED_BUFFER(reason);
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
	if (view->missing && view->sieve_count)
		warn_of_left_out(view);
	error.code = -require_matches(view, capture, query, region, &reason);
	if (error.code)
		die(status_of(&error), "%s", buffer_text(&reason));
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
