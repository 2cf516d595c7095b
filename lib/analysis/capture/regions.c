// SPDX-License-Identifier: MIT
#include "analysis/capture/regions.h"
#include "common/events/rules.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <search.h>

static bool belong_together(const struct stream *a, const struct stream *b)
{
	return same_stages(a, b) && !strcmp(a->cpu.unit, b->cpu.unit) &&
	       a->cpu.uarch == b->cpu.uarch;
}

static int assign_column(struct captured_region *region, struct stream *stream, unsigned int index,
			 struct rawpmu_error *error)
{
	struct stream_event *wanted = &stream->events[index];
	struct event event = { .config = wanted->config,
			       .extra_value = wanted->extra,
			       .has_extra = wanted->extra,
			       .modes = wanted->modes };

	for (size_t i = 0; i < region->events.count; i++) {
		const struct event *known = &region->events.events[i];
		bool taken = false;

		/* A session may count one event twice. */
		for (unsigned int earlier = 0; earlier < index; earlier++)
			taken |= stream->events[earlier].column == 1 + i;
		wanted->column = 1 + i;
		if (!taken && known->config == event.config &&
		    known->extra_value == event.extra_value && known->modes == event.modes)
			return 0;
	}
	if (region->events.count == REGION_MAX_EVENTS)
		return fail(error, E2BIG, "region '%s' has more than the limit of %d events",
			    stream->name, REGION_MAX_EVENTS);
	copy_text(event.name, sizeof(event.name), wanted->name);
	copy_text(event.native, sizeof(event.native), wanted->native);
	event_apply_rules(&stream->cpu, &event, NULL);
	wanted->column = region->columns++;
	return event_list_add(&region->events, &event, error);
}

static int place_value(struct captured_region *region, struct stream *stream, unsigned int index,
		       struct rawpmu_error *error)
{
	unsigned int place = 0;

	while (place < region->attached_count &&
	       strcmp(region->attached_names[place], stream->value_names[index]) != 0)
		place++;
	if (place == REGION_MAX_VALUES)
		return fail(error, E2BIG, "region '%s' has more than the limit of %d values",
			    stream->name, REGION_MAX_VALUES);
	region->attached_names[place] = stream->value_names[index];
	region->attached_count = MAX(region->attached_count, place + 1);
	stream->value_places[index] = place;
	return 0;
}

static int by_name(const void *first, const void *second)
{
	return strcmp(((const struct stream *)first)->name, ((const struct stream *)second)->name);
}

/* Sets the stream's .region, to the capture's next if it is the first of its region. */
static bool choose_region(struct capture *capture, struct stream *stream)
{
	struct stream **found = tsearch(stream, &capture->region_names, by_name), *other;

	stream->region = capture->region_count;
	stream->namesake = stream;
	if (!found || *found == stream)
		return found;
	for (other = *found; !belong_together(other, stream); other = other->namesake) {
		if (other->namesake != *found)
			continue;
		other->namesake = stream;
		stream->namesake = *found;
		return true;
	}
	stream->region = other->region;
	return true;
}

int add_to_region(struct capture *capture, struct stream *stream, struct rawpmu_error *error)
{
	struct captured_region *region, fresh = { .first = stream,
						  .columns = 1,
						  .flags_known = stream->flags_known,
						  .rows = 1 + stream->stage_count };
	int result = 0;

	if (!choose_region(capture, stream))
		return out_of_memory(error);
	if (stream->region == CAPTURE_MAX_REGIONS)
		return fail(error, E2BIG, "%s has more than the limit of %d regions", capture->path,
			    CAPTURE_MAX_REGIONS);
	if (stream->region == capture->region_count &&
	    !array_push(capture->regions, capture->region_count, fresh))
		return out_of_memory(error);
	region = &capture->regions[stream->region];
	region->flags_known &= stream->flags_known;
	for (unsigned int i = 0; i < stream->event_count && !result; i++)
		result = assign_column(region, stream, i, error);
	for (unsigned int i = 0; i < stream->layout.values && !result; i++)
		result = place_value(region, stream, i, error);
	return result;
}

int list_members(struct capture *capture, struct rawpmu_error *error)
{
	for (size_t i = 0; i < capture->stream_count; i++) {
		struct member member = { capture->streams[i], capture->streams[i]->passes };
		struct captured_region *region = &capture->regions[member.stream->region];

		if (!array_push(region->members, region->member_count, member))
			return out_of_memory(error);
	}
	return 0;
}

struct member *find_member(struct member *members, size_t count, const struct stream *stream)
{
	while (count > 1) {
		size_t half = count / 2;

		members += members[half].stream->number <= stream->number ? half : 0;
		count -= half;
	}
	return members;
}

bool region_counts(const struct captured_region *region, const struct stream *stream,
		   unsigned int row, unsigned int column)
{
	if (region->counted)
		return region->counted[row] >> column & 1;
	for (unsigned int i = 0; column && i < stream_counters(stream, row); i++)
		if (stream->events[i].column == column)
			return true;
	return !column;
}
