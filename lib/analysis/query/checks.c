// SPDX-License-Identifier: MIT
#include "analysis/query/checks.h"
#include "analysis/flow/flow.h"
#include "common/support/array.h"

#include <inttypes.h>

#define refuse(reason, code, ...) (buffer_add(reason, __VA_ARGS__), -(code))

void add_loss_warning(struct buffer *lines, const struct capture *capture)
{
	const char *losses = buffer_text(&capture->losses);

	if (!capture->complete && capture->file_count == 1 && !capture->name.length)
		buffer_add_note(lines,
				"%s has no end: its recorder was cut off, or is still running. "
				"Every whole chunk is used",
				capture->files->path);
	else if (capture->loss_unknown)
		buffer_add_note(lines, "%s lacks an unknown number of passes: %.*s", capture->path,
				(int)strcspn(losses, "\n"), losses);
}

int require_passes(const struct capture *capture, const char *region, struct buffer *reason)
{
	uint64_t passes = 0, dropped = 0;
	bool named = !region;
	SCOPED_BUFFER(titles);

	for_each_item(known, capture->regions, capture->region_count) {
		buffer_add_item(&titles, region_title(known));
		if (!region_is_wanted(known, region))
			continue;
		named = true;
		passes += known->is_thinned ? known->kept : known->passes;
		dropped += known->dropped;
	}
	if (!named && titles.length)
		return refuse(reason, ENODATA, "%s has no region '%s'; it has %s", capture->path,
			      region, buffer_text(&titles));
	if (!passes && !dropped)
		return refuse(reason, ENODATA, "%s is empty: no pass was recorded", capture->path);
	if (!passes)
		return refuse(reason, ENODATA,
			      "%s is empty: no pass was recorded, and %" PRIu64 " were dropped",
			      capture->path, dropped);
	return 0;
}

int require_matches(const struct capture_view *view, const struct capture *capture,
		    const struct query *query, const char *region, struct buffer *reason)
{
	if (view->flow && !view->flow->region.passes)
		return refuse(reason, ENODATA,
			      "no message of %s has a pass in every region of '%s': "
			      "`rawpmu report --flow` says why",
			      capture->path, region_title(&view->flow->region));
	if (view->missing && !view->sieve_count)
		return refuse(reason, EINVAL, "nothing in %s is named '%s'; there are %s",
			      capture->path, view->missing, buffer_text(&view->offered));
	if (!capture->region_count && !view->sieve_count)
		return refuse(reason, ENODATA, "%s has no region '%s'", capture->path, region);
	if (!capture->region_count)
		return refuse(reason, ENODATA, "no pass of %s matches %s", capture->path,
			      query->condition_text ?: "the query");
	return require_passes(capture, region, reason);
}
