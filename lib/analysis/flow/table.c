// SPDX-License-Identifier: MIT
#include "analysis/flow/table.h"
#include "common/support/array.h"
#include "common/support/text.h"

/* NULL if memory ran out. */
static char *joined(const char *first, const char *joint, const char *second)
{
	struct buffer text = { 0 };

	buffer_add(&text, "%s%s%s", first, joint, second);
	return buffer_take(&text);
}

static int add_rows(struct flow *flow, struct hop *hop, struct rawpmu_error *error)
{
	struct captured_region *whole = &flow->region;
	const struct captured_region *own = hop->region;
	bool waits = hop != flow->hops || own->has_arrivals;

	if (whole->rows + waits + own->rows > MAX_ROWS)
		return fail(error, E2BIG,
			    "a flow has a limit of %d stages, with its waits and its regions' own",
			    MAX_ROWS - 1);
	if (waits) {
		hop->wait_row = whole->rows++;
		whole->row_names[hop->wait_row] = joined("wait", ":", own->first->name);
	}
	hop->row = whole->rows++;
	whole->row_names[hop->row] = strdup(own->first->name);
	for (unsigned int row = 1; row < own->rows; row++) {
		whole->inner_rows |= BIT(whole->rows);
		whole->row_names[whole->rows++] = joined(own->first->name, ".", row_name(own, row));
	}
	return 0;
}

/* Two types of core encode an event differently, so it is known by its title. */
static unsigned int find_column(const struct flow *flow, const struct hop *hop, unsigned int column)
{
	for (const struct hop *other = flow->hops; other < hop; other++)
		for (unsigned int i = 1; i < other->region->columns; i++)
			if (same_name(column_title(other->region, i),
				      column_title(hop->region, column)))
				return other->columns[i];
	return 0;
}

static int add_columns(struct flow *flow, struct hop *hop, struct rawpmu_error *error)
{
	struct captured_region *whole = &flow->region;
	int result = 0;

	for (unsigned int column = 1; column < hop->region->columns && !result; column++) {
		hop->columns[column] = find_column(flow, hop, column);
		if (hop->columns[column])
			continue;
		if (whole->columns == MAX_COLUMNS)
			return fail(error, E2BIG, "a flow has a limit of %d events",
				    REGION_MAX_EVENTS);
		hop->columns[column] = whole->columns++;
		result = event_list_add(&whole->events, &hop->region->events.events[column - 1],
					error);
	}
	return result;
}

/* A value whose name an earlier hop has taken is called REGION.NAME. */
static int add_values(struct flow *flow, struct hop *hop, struct rawpmu_error *error)
{
	struct captured_region *whole = &flow->region;

	hop->first_value = whole->attached_count;
	for (unsigned int i = 0; i < hop->region->attached_count; i++) {
		const char *name = hop->region->attached_names[i];
		bool taken = false;
		char *copy;

		if (whole->attached_count == REGION_MAX_VALUES)
			return fail(error, E2BIG, "a flow has a limit of %d values",
				    REGION_MAX_VALUES);
		for (unsigned int other = 0; other < hop->first_value; other++)
			taken |= !strcmp(whole->attached_names[other], name);
		copy = taken ? joined(hop->region->first->name, ".", name) : strdup(name);
		if (!copy)
			return out_of_memory(error);
		flow->value_names[whole->attached_count] = copy;
		whole->attached_names[whole->attached_count++] = copy;
	}
	return 0;
}

static int add_streams(struct flow *flow, const struct hop *hop, struct rawpmu_error *error)
{
	struct captured_region *whole = &flow->region;
	const struct captured_region *own = hop->region;

	for_each_item(member, own->members, own->member_count) {
		if (!array_push(whole->members, whole->member_count,
				(struct member){ .stream = member->stream }))
			return out_of_memory(error);
		if (!flow->model.layout.counters && member->stream->layout.counters)
			flow->model = *member->stream;
		for (unsigned int row = 0; row < own->rows; row++)
			for (unsigned int i = 0; i < stream_counters(member->stream, row); i++)
				flow->counted[hop->row + row] |=
					BIT(hop->columns[member->stream->events[i].column]);
	}
	flow->counted[0] &= flow->counted[hop->row];
	whole->flags_known &= own->flags_known;
	whole->dropped += own->dropped;
	whole->abandoned += own->abandoned;
	whole->unmatched += own->unmatched;
	whole->has_nesting |= own->has_nesting;
	return 0;
}

int lay_out_flow(struct flow *flow, struct rawpmu_error *error)
{
	struct captured_region *whole = &flow->region;
	SCOPED_BUFFER(name);
	int result = 0;

	flow->model = *flow->hops->region->first;
	flow->counted[0] = UINT64_MAX;
	whole->first = &flow->model;
	whole->flow = flow;
	whole->counted = flow->counted;
	whole->rows = whole->columns = 1;
	whole->flags_known = UINT32_MAX;
	whole->has_arrivals = flow->hops->region->has_arrivals;
	for (struct hop *hop = flow->hops; hop < flow->hops + flow->hop_count && !result; hop++) {
		buffer_add(&name, "%s%s", name.length ? ">" : "", hop->region->first->name);
		result = add_rows(flow, hop, error)	       ?:
				 add_columns(flow, hop, error) ?:
				 add_values(flow, hop, error)  ?:
								 add_streams(flow, hop, error);
	}
	if (result)
		return result;
	for (unsigned int row = 0; row < whole->rows; row++)
		flow->counted[row] |= BIT(0);
	flow->model.name = whole->title = buffer_take(&name);
	flow->model.stage_count = 0;
	return whole->title && name_rows_and_columns(whole) ? 0 : out_of_memory(error);
}

void free_flow_layout(struct flow *flow)
{
	for (unsigned int i = 0; i < REGION_MAX_VALUES; i++)
		free(flow->value_names[i]);
	free_region_names(&flow->region);
	event_list_free(&flow->region.events);
	free(flow->region.members);
}
