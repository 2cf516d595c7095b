// SPDX-License-Identifier: MIT
#include "view/flow.h"
#include "common/support/array.h"
#include "view/text.h"

#include <math.h>

static struct cell passes_cell(uint64_t passes)
{
	return count_cell((int64_t)passes);
}

static bool is_sampled_at_random(const struct captured_region *region)
{
	for_each_item(member, region->members, region->member_count)
		if (member->stream->one_in > 1 && !member->stream->samples_by_tag)
			return true;
	return false;
}

static void add_link_notes(struct buffer *lines, const struct flow *flow, const struct hop *hop)
{
	const char *name = hop->region->first->name, *before = hop[-1].region->first->name;
	const struct link_counts *link = &hop->link;

	if (link->no_earlier)
		buffer_add_note(
			lines,
			"left out, since no earlier pass of %s has their tag: %s of %s passes of %s",
			before, passes_cell(link->no_earlier).text,
			passes_cell(hop->region->passes).text, name);
	if (link->reversed)
		buffer_add_note(
			lines,
			"at least %s of those began up to %s before the pass of %s with their tag, so "
			"either the TSCs disagree, or %s is entered before it has its message",
			passes_cell(link->reversed).text,
			time_cell((double)link->reversed_ticks * flow->ns_per_tick).text, before,
			name);
	if (link->ambiguous)
		buffer_add_note(
			lines,
			"left out, since they may come from more than one use of their tag: %s of %s "
			"passes of %s. Those may well be the slowest",
			passes_cell(link->ambiguous).text, passes_cell(hop->region->passes).text,
			name);
	if (link->no_later)
		buffer_add_note(lines, "%s of %s passes of %s led to no joined pass of %s",
				passes_cell(link->no_later).text,
				passes_cell(hop[-1].region->passes).text, before, name);
	if (link->overlapping)
		buffer_add_note(
			lines,
			"wait:%s is negative where %s began before %s had left: in %s of %s passes",
			name, name, before, passes_cell(link->overlapping).text,
			passes_cell(hop->region->passes).text);
}

static void add_arrival_notes(struct buffer *lines, const struct flow *flow)
{
	const struct arrivals *arrivals = &flow->arrivals;
	const struct captured_region *first = flow->hops->region;

	if (arrivals->usable)
		buffer_add_note(lines, "arrival times are matched to the TSC to within %s",
				time_cell(ceil(arrivals->error_ns)).text);
	if (arrivals->unusable)
		buffer_add_note(
			lines,
			"%s arrival times are ignored, since they are over an hour before their pass or "
			"come after it: give nanoseconds on CLOCK_REALTIME",
			passes_cell(arrivals->unusable).text);
	if (arrivals->usable < first->passes)
		buffer_add_note(
			lines,
			"%s of %s passes of %s have no arrival time, so their messages are timed from "
			"the start of that pass",
			passes_cell(first->passes - arrivals->usable).text,
			passes_cell(first->passes).text, first->first->name);
	if (arrivals->after_start)
		buffer_add_note(
			lines,
			"wait:%s is negative where the arrival came after the pass began: in %s of %s passes",
			first->first->name, passes_cell(arrivals->after_start).text,
			passes_cell(first->passes).text);
}

void add_flow_notes(struct buffer *lines, const struct flow *flow)
{
	if (flow->agreement.source == AGREEMENT_MEASURED)
		buffer_add_note(lines,
				"the CPUs' TSCs may be up to %s apart, and each wait as wrong",
				time_cell(ceil(flow->agreement.most_ns)).text);
	else if (flow->agreement.source == AGREEMENT_BY_KERNEL)
		buffer_add_note(
			lines,
			"the CPUs' TSCs are taken to agree, since the kernel keeps time by them");
	else if (flow->agreement.source == AGREEMENT_UNKNOWN)
		buffer_add_note(lines, "the capture cannot show whether the CPUs' TSCs agree");
	if (flow->region.has_arrivals)
		add_arrival_notes(lines, flow);
	for (unsigned int i = 1; i < flow->hop_count; i++)
		add_link_notes(lines, flow, &flow->hops[i]);
	if (flow->hop_count > 1 && is_sampled_at_random(&flow->region))
		buffer_add_note(lines, "each region samples other messages: with "
				       "RAWPMU_REGION_SAMPLE_BY_TAG, all keep the same ones");
}

/* What became of a hop's passes. The first has no earlier hop, and the last no later one. */
struct outcome {
	const char *key;
	int64_t passes;
};

enum { OUTCOMES = 6 };

static void list_outcomes(const struct flow *flow, unsigned int hop, struct outcome list[OUTCOMES])
{
	const struct link_counts *before = hop ? &flow->hops[hop].link : NULL,
				 *after = hop + 1 < flow->hop_count ? &flow->hops[hop + 1].link :
								      NULL;

	list[0] = (struct outcome){ "passes", (int64_t)flow->hops[hop].region->passes };
	list[1] = (struct outcome){ "joined", before ? (int64_t)before->joined : RAWPMU_NO_COUNT };
	list[2] = (struct outcome){ "no_earlier",
				    before ? (int64_t)before->no_earlier : RAWPMU_NO_COUNT };
	list[3] = (struct outcome){ "ambiguous",
				    before ? (int64_t)before->ambiguous : RAWPMU_NO_COUNT };
	list[4] =
		(struct outcome){ "no_later", after ? (int64_t)after->no_later : RAWPMU_NO_COUNT };
	list[5] = (struct outcome){ "several_later",
				    after ? (int64_t)after->several_later : RAWPMU_NO_COUNT };
}

void print_joins(FILE *out, const struct flow *flow)
{
	struct grid grid = { .alignment = "lrrrrrr" };

	if (flow->hop_count == 1)
		return;
	grid_headings(&grid, "|passes|joined|no earlier|ambiguous|no later|several later");
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		struct outcome list[OUTCOMES];

		list_outcomes(flow, hop, list);
		grid_add(&grid, "%s", region_title(flow->hops[hop].region));
		for (int i = 0; i < OUTCOMES; i++)
			grid_add(&grid, "%s", count_cell(list[i].passes).text);
	}
	fputc('\n', out);
	grid_print(&grid, out, "  ");
}

void json_flow(struct json *json, const struct flow *flow)
{
	enum agreement_source source = flow->agreement.source;

	json_object(json, "flow");
	json_array(json, "hops");
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		struct outcome list[OUTCOMES];

		list_outcomes(flow, hop, list);
		json_object(json, NULL);
		json_string(json, "region", flow->hops[hop].region->first->name);
		for (int i = 0; i < OUTCOMES; i++)
			json_count(json, list[i].key, list[i].passes);
		json_count(json, "overlapping",
			   hop ? (int64_t)flow->hops[hop].link.overlapping : RAWPMU_NO_COUNT);
		json_close(json);
	}
	json_close(json);
	json_number(json, "tsc_error_ns",
		    source == AGREEMENT_UNKNOWN ? NAN : ceil(flow->agreement.most_ns));
	json_unsigned(json, "arrivals", flow->arrivals.usable);
	json_number(json, "arrival_error_ns",
		    flow->arrivals.usable ? ceil(flow->arrivals.error_ns) : NAN);
	json_close(json);
}
