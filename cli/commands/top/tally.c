// SPDX-License-Identifier: MIT
#include "commands/top/tally.h"
#include "common/metrics/evaluate.h"
#include "common/metrics/select.h"
#include "os/capture_file.h"
#include "os/memory.h"
#include "os/messages.h"

#include <math.h>
#include <search.h>

static void require_room(size_t count, size_t limit, const char *what)
{
	if (count == limit)
		die(STATUS_UNMEASURED, "an interval has more than the limit of %zu %s", limit,
		    what);
}

static char *copy_of(const char *text)
{
	return check_allocation(strdup(text));
}

/* A description has its thread and the moment of its start, so no two rings share one. */
static int by_description(const void *first, const void *second)
{
	const struct stream *a = first, *b = second;

	if (a->description_bytes != b->description_bytes)
		return a->description_bytes < b->description_bytes ? -1 : 1;
	return memcmp(a->description, b->description, a->description_bytes);
}

static struct stream *keep_stream(struct tally *tally, struct captured_region *whole,
				  const struct stream *stream)
{
	struct stream *copy = allocate(1, sizeof(*copy));
	char *description = allocate(stream->description_bytes, 1);
	struct rawpmu_error error;

	require_room(tally->stream_count++, CAPTURE_MAX_STREAMS, "rings: give -d a shorter time");
	memcpy(description, stream->description, stream->description_bytes);
	if (stream_parse(copy, description, stream->description_bytes, &error))
		die_of(&error);
	check_allocation(tsearch(copy, &tally->stream_tree, by_description));
	push(whole->members, whole->member_count, ((struct member){ .stream = copy }));
	return copy;
}

static void add_stream(struct tally *tally, struct captured_region *whole,
		       const struct stream *stream)
{
	struct stream **found =
		(struct stream **)tfind(stream, &tally->stream_tree, by_description);
	struct stream *kept = found ? *found : keep_stream(tally, whole, stream);

	kept->passes += stream->passes;
	kept->dropped += stream->dropped;
	kept->abandoned += stream->abandoned;
	kept->unmatched += stream->unmatched;
	kept->one_in = MAX(kept->one_in, stream->one_in);
	kept->smis = stream->smis == UINT64_MAX ? kept->smis : stream->smis;
}

/* Streams that compare as equal are those that a capture puts in one region. */
static int by_region(const void *first, const void *second)
{
	const struct stream *a = ((const struct captured_region *)first)->first,
			    *b = ((const struct captured_region *)second)->first;
	int order = strcmp(a->name, b->name) ?: strcmp(a->cpu.unit, b->cpu.unit);

	order = order ?: (int)a->cpu.uarch - (int)b->cpu.uarch;
	order = order ?: (int)a->stage_count - (int)b->stage_count;
	for (unsigned int i = 0; !order && i < a->stage_count; i++)
		order = strcmp(a->stages[i], b->stages[i]);
	return order;
}

static struct region_tally *start_region(struct tally *tally, const struct captured_region *part)
{
	struct region_tally *region = allocate(1, sizeof(*region));
	struct captured_region *whole = &region->whole;
	struct rawpmu_error error;
	struct catalog catalog;

	require_room(tally->region_count, CAPTURE_MAX_REGIONS, "regions: give -d a shorter time");
	whole->first = keep_stream(tally, whole, part->first);
	whole->title = copy_of(region_title(part));
	whole->flags_known = part->flags_known;
	whole->rows = part->rows;
	for (unsigned int row = 1; row < part->rows; row++)
		whole->row_names[row] = copy_of(row_name(part, row));
	catalog_init(&catalog, &whole->first->cpu);
	if (metric_from_text(&catalog, "ipc", &region->ipc, &error))
		die_of(&error);
	catalog_free(&catalog);
	push(tally->regions, tally->region_count, region);
	check_allocation(tsearch(region, &tally->region_tree, by_region));
	return region;
}

static void add_events(struct event_list *events, const struct event_list *more)
{
	size_t known = events->count;
	struct rawpmu_error error;

	for_each_item(event, more->events, more->count)
		if (event_find_same(events->events, known, event, false) < 0 &&
		    events->count < EVENTS_MAX && event_list_add(events, event, &error))
			die_of(&error);
}

static struct region_tally *add_region(struct tally *tally, const struct captured_region *part)
{
	struct region_tally **found =
		(struct region_tally **)tfind(part, &tally->region_tree, by_region);
	struct region_tally *region = found ? *found : start_region(tally, part);
	struct captured_region *whole = &region->whole;

	/* A title grows when a namesake appears. */
	if (strlen(region_title(part)) > strlen(whole->title)) {
		free(whole->title);
		whole->title = copy_of(region_title(part));
	}
	add_events(&whole->events, &part->events);
	whole->flags_known &= part->flags_known;
	whole->has_arrivals |= part->has_arrivals;
	whole->has_nesting |= part->has_nesting;
	whole->dropped += part->dropped;
	whole->abandoned += part->abandoned;
	whole->unmatched += part->unmatched;
	for_each_item(member, part->members, part->member_count) {
		region->is_sampled |= member->stream->one_in > 1;
		if (tally->lists_streams)
			add_stream(tally, whole, member->stream);
	}
	return region;
}

static struct group_tally *group_for(struct region_tally *region,
				     const struct captured_region *part)
{
	struct group_tally group = { 0 };
	size_t at = 0;

	for (; at < region->group_count; at++) {
		int order = compare_keys(region->groups[at].keys, part->keys, part->key_count);

		if (!order)
			return &region->groups[at];
		if (order > 0)
			break;
	}
	require_room(region->group_count, MAX_GROUPS,
		     "groups in a region: choose fewer passes with --where, or fewer bits with "
		     "--field");
	for (unsigned int i = 0; i < part->key_count; i++) {
		group.keys[i] = part->keys[i];
		group.keys[i].name = copy_of(part->keys[i].name);
	}
	group.rows = allocate(part->rows, sizeof(*group.rows));
	push(region->groups, region->group_count, group);
	memmove(&region->groups[at + 1], &region->groups[at],
		(region->group_count - 1 - at) * sizeof(group));
	region->groups[at] = group;
	return &region->groups[at];
}

/* A group is taken to have the same share of a stream's unseen passes as of its recorded ones. */
static double passes_made(const struct captured_region *part, const struct member *member)
{
	const struct stream *stream = member->stream;
	uint64_t made = stream->made;

	if (!part->keeps)
		return (double)made;
	/* Sampling by tag keeps every pass of the tags that it keeps. */
	for_each_item(key, part->keys, part->key_count)
		if (key->is_tag && stream->samples_by_tag)
			made = stream->passes + stream->dropped;
	return member->passes ? (double)made / (double)stream->passes * (double)member->passes : 0;
}

struct adding {
	struct group_tally *group;
	const struct captured_region *part;
	bool has_ipc;
	int ipc_events[EVENTS_MAX];
};

static void add_pass(const struct pass *pass, void *data)
{
	const struct adding *a = data;

	a->group->passes++;
	a->group->disturbed += !!pass->flags;
	for (size_t row = 0; row < a->part->rows; row++) {
		const int64_t *values = &pass->values[row * a->part->columns], *counts = values + 1;
		struct row_tally *to = &a->group->rows[row];

		if (*values != RAWPMU_NO_COUNT)
			times_add(&to->times, *values);
		if (!a->has_ipc || counts[a->ipc_events[0]] == RAWPMU_NO_COUNT ||
		    counts[a->ipc_events[1]] == RAWPMU_NO_COUNT)
			continue;
		for (unsigned int i = 0; i < IPC_INPUTS; i++)
			to->ipc_counts[i] += (double)counts[a->ipc_events[i]];
	}
}

static void add_group(struct region_tally *region, const struct capture *slice,
		      const struct captured_region *part)
{
	struct adding a = { .group = group_for(region, part), .part = part };
	struct selection selection = select_all(slice, part);
	struct rawpmu_error error;

	a.has_ipc = region->ipc.inputs.count == IPC_INPUTS &&
		    !metric_match(&region->ipc, part->events.events, part->events.count,
				  a.ipc_events, &error);
	for (unsigned int i = 0; a.has_ipc && i < IPC_INPUTS; i++)
		region->ipc_events[i] = part->events.events[a.ipc_events[i]];
	region->has_ipc |= a.has_ipc;
	for_each_item(member, part->members, part->member_count)
		a.group->made += passes_made(part, member);
	if (part->passes)
		check_reading(each_pass(&selection, add_pass, &a, &error), &error);
}

void tally_add(struct tally *tally, const struct capture *slice, const struct capture_view *view)
{
	struct region_tally **regions =
		allocate(view->recorded_count, sizeof(struct region_tally *));

	for (size_t i = 0; i < view->recorded_count; i++)
		regions[i] = add_region(tally, &view->recorded[i]);
	for_each_item(part, slice->regions, slice->region_count)
		add_group(regions[part->first->region], slice, part);
	free(regions);
	/* Each slice repeats the losses of the earlier ones. */
	tally->losses.loss_unknown = slice->loss_unknown;
	buffer_free(&tally->losses.losses);
	if (slice->losses.length)
		buffer_add(&tally->losses.losses, "%s", buffer_text(&slice->losses));
}

struct captured_region region_of_group(const struct tally *tally, const struct region_tally *region,
				       const struct group_tally *group)
{
	struct captured_region result = region->whole;

	result.passes = group->passes;
	result.condition = tally->query->condition_text;
	result.key_count = tally->query->key_count;
	memcpy(result.keys, group->keys, sizeof(result.keys));
	result.title = check_allocation(make_group_title(&result, region->whole.title));
	return result;
}

double row_ipc(const struct region_tally *region, const struct row_tally *row)
{
	struct readings readings = { region->ipc_events, row->ipc_counts, IPC_INPUTS, NAN, NAN };
	struct rawpmu_error error;

	return region->has_ipc ? metric_evaluate(&region->ipc, &readings, &error) : NAN;
}

static void free_region(void *data)
{
	struct region_tally *region = data;

	for_each_item(group, region->groups, region->group_count) {
		for (unsigned int row = 0; row < region->whole.rows; row++)
			times_free(&group->rows[row].times);
		for (unsigned int i = 0; i < MAX_GROUP_KEYS; i++)
			free((char *)group->keys[i].name);
		free(group->rows);
	}
	free(region->groups);
	metric_free(&region->ipc);
	event_list_free(&region->whole.events);
	free_region_names(&region->whole);
	free(region->whole.members);
	free(region);
}

static void free_stream(void *stream)
{
	stream_free(stream);
	free(stream);
}

void tally_free(struct tally *tally)
{
	tdestroy(tally->region_tree, free_region);
	tdestroy(tally->stream_tree, free_stream);
	free(tally->regions);
	buffer_free(&tally->losses.losses);
}
