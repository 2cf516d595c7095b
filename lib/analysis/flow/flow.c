// SPDX-License-Identifier: MIT
#include "analysis/flow/flow.h"
#include "analysis/flow/messages.h"
#include "analysis/flow/table.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <math.h>

#define SAME_RATE 100e-6

/* A name may hold commas itself, so the longest that ends at a comma is meant. */
static const char *end_of_name(const struct captured_region *region, const char *text)
{
	const char *rest = after_region_name(region, text);

	rest = rest ? skip_space(rest) : NULL;
	return rest && (!*rest || *rest == ',') ? rest : NULL;
}

static void name_the_regions(const struct capture *capture, const char *text,
			     struct rawpmu_error *error)
{
	SCOPED_BUFFER(titles);

	for_each_item(region, capture->regions, capture->region_count)
		buffer_add_item(&titles, region_title(region));
	set_error(error, ENODATA, "%s has no region '%.*s'; it has %s", capture->path,
		  (int)strcspn(text, ","), text, buffer_text(&titles));
}

/* Adds the hop whose name starts *@text, and moves past it. */
static int add_hop(struct flow *flow, const char **text, struct rawpmu_error *error)
{
	const struct captured_region *found = NULL, *namesake = NULL;
	const char *end = NULL;

	if (!**text || **text == ',')
		return fail(error, EINVAL,
			    "a flow is a list of regions, such as feed,book,gateway");
	if (flow->hop_count == MAX_HOPS)
		return fail(error, E2BIG, "a flow has a limit of %d regions", MAX_HOPS);
	for_each_item(region, flow->capture->regions, flow->capture->region_count) {
		const char *rest = end_of_name(region, *text);

		if (!rest || (end && rest < end))
			continue;
		namesake = rest == end ? found : NULL;
		found = region;
		end = rest;
	}
	if (!found) {
		name_the_regions(flow->capture, *text, error);
		return -ENODATA;
	}
	if (namesake)
		return fail(error, EINVAL,
			    "a flow needs one region for each name: choose '%s' or '%s'",
			    region_title(namesake), region_title(found));
	if (found->is_thinned)
		return fail(error, ENODATA,
			    "only some passes of '%s' were kept, and a flow needs every pass of a "
			    "message: record without --slower-than, or use --snapshot",
			    region_title(found));
	for (unsigned int i = 0; i < flow->hop_count; i++)
		if (flow->hops[i].region == found)
			return fail(error, EINVAL, "region '%s' is in the flow twice",
				    region_title(found));
	flow->hops[flow->hop_count++].region = found;
	*text = end;
	return 0;
}

static int find_hops(struct flow *flow, const char *names, struct rawpmu_error *error)
{
	for (;; names++) {
		int result;

		names = skip_space(names);
		result = add_hop(flow, &names, error);
		if (result || !*names)
			return result;
	}
}

static int join_hops(struct flow *flow, struct rawpmu_error *error)
{
	struct uses uses = { 0 };
	uint32_t most = 0;
	int result = 0;

	for (unsigned int i = 0; i < flow->hop_count && !result; i++) {
		result =
			records_open(&flow->records[i], flow->capture, flow->hops[i].region, error);
		most = MAX(most, i ? flow->records[i - 1].count : 0);
	}
	if (!result && !uses_init(&uses, most))
		result = out_of_memory(error);
	for (unsigned int i = 1; i < flow->hop_count && !result; i++) {
		struct hop *hop = &flow->hops[i];

		hop->earlier = calloc((size_t)flow->records[i].count + 1, sizeof(*hop->earlier));
		result = hop->earlier ? join_pair(&flow->records[i - 1], &uses, hop->earlier,
						  &hop->link, error) :
					out_of_memory(error);
	}
	uses_free(&uses);
	return result;
}

/* A flow has one rate for all its ticks. */
static int check_rates(const struct flow *flow, struct rawpmu_error *error)
{
	const struct stream *first = flow->hops->region->first;

	for_each_item(member, flow->region.members, flow->region.member_count)
		if (member->stream->timebase != first->timebase &&
		    fabs((double)member->stream->tsc_khz / (double)first->tsc_khz - 1) > SAME_RATE)
			return fail(
				error, EINVAL,
				"%s comes from hosts whose TSCs have different rates: follow the "
				"flow in each host's files apart",
				flow->capture->path);
	return 0;
}

int flow_open(const struct capture *capture, const char *names, struct flow **opened,
	      struct rawpmu_error *error)
{
	struct flow *flow = *opened = calloc(1, sizeof(*flow));
	int result;

	if (!flow)
		return out_of_memory(error);
	flow->capture = capture;
	result = find_hops(flow, names, error);
	if (result)
		return result;
	flow->ns_per_tick = clock_ns_per_tick(&flow->hops->region->first->clock);
	flow->region.read_messages = read_messages;
	result = lay_out_flow(flow, error) ?: check_rates(flow, error);
	if (!result && flow->hop_count > 1)
		result = check_agreement(capture, &flow->region, &flow->agreement, error);
	if (!result)
		result = join_hops(flow, error);
	if (!result)
		count_messages(flow);
	return result ? result : flow_failure(flow, error);
}

void flow_close(struct flow *flow)
{
	if (!flow)
		return;
	for (unsigned int i = 0; i < flow->hop_count; i++) {
		records_close(&flow->records[i]);
		free(flow->hops[i].earlier);
	}
	free_flow_layout(flow);
	free(flow);
}

uint64_t flow_unjoined(const struct flow *flow)
{
	uint64_t passes = 0;

	for_each_item(hop, flow->hops, flow->hop_count)
		passes += hop->link.no_earlier + hop->link.ambiguous;
	return passes;
}

int flow_failure(const struct flow *flow, struct rawpmu_error *error)
{
	for_each_item(records, flow->records, flow->hop_count)
		if (records->error.code)
			return fail(error, records->error.code, "%s", records->error.text);
	return 0;
}
