// SPDX-License-Identifier: MIT
/*
 * A hop's rows are those of its own pass, less the probes' cost. The waits and the whole message
 * are plain differences of the TSC, since the message really was delayed by the probes in them.
 */
#include "analysis/flow/messages.h"
#include "common/cpu/tsc.h"

#include <stdlib.h>

/* An arrival that is further than this from its pass is in another unit, or on another clock. */
#define LONGEST_BEFORE_NS 3600000000000LL
#define LONGEST_AFTER_NS 1000000

struct assembler {
	const struct selection *selection;
	struct flow *flow;
	struct selection selections[MAX_HOPS];
	struct decoder decoders[MAX_HOPS];
	const struct pass *passes[MAX_HOPS + 1];
	/* The present message's record in each hop. */
	uint32_t indexes[MAX_HOPS];
	const struct block *blocks[MAX_HOPS];
	const struct record *records[MAX_HOPS];
	int64_t arrival_wait;
	struct pass message;
};

int64_t wait_since_arrival(const struct stream *stream, const struct record *record)
{
	int64_t start, wait, length;

	if (record->opener != OPENER_ARRIVED)
		return RAWPMU_NO_COUNT;
	start = clock_unix_ns(&stream->clock, record->tsc[0]);
	wait = (int64_t)((uint64_t)start - (uint64_t)record_arrival(record, start));
	if (wait >= 0)
		return wait <= LONGEST_BEFORE_NS ? wait : RAWPMU_NO_COUNT;
	/* A pass may begin with the read that waits for its message. */
	length = ticks_to_ns(ticks_between(record->tsc[0], record->tsc[1]), stream->tsc_khz);
	return -wait <= length + LONGEST_AFTER_NS ? wait : RAWPMU_NO_COUNT;
}

/* Fills in the index of each hop's pass, from the last's. False if the chain is broken. */
static inline bool trace_back(const struct flow *flow, uint32_t last, uint32_t *indexes)
{
	indexes[flow->hop_count - 1] = last;
	for (unsigned int hop = flow->hop_count - 1; hop; hop--) {
		indexes[hop - 1] = flow->hops[hop].earlier[indexes[hop]];
		if (indexes[hop - 1] == NO_INDEX)
			return false;
	}
	return true;
}

static void count_arrivals(struct flow *flow, const struct block *block)
{
	struct arrivals *arrivals = &flow->arrivals;

	for (uint32_t index = block->first; index < block->first + block->count; index++) {
		const struct record *record = record_in(flow->records, block, index);
		int64_t wait = wait_since_arrival(block->stream, record);

		if (wait == RAWPMU_NO_COUNT) {
			arrivals->unusable += record->opener == OPENER_ARRIVED;
			continue;
		}
		arrivals->usable++;
		arrivals->after_start += wait < 0;
		if (arrivals->usable == 1 || !clock_covers(&block->stream->clock, record->tsc[0]) ||
		    arrivals->error_ns < block->stream->clock.error_ns)
			arrivals->error_ns =
				MAX(arrivals->error_ns,
				    clock_error_ns(&block->stream->clock, record->tsc[0]));
	}
}

/* The last hop's streams are the last members, in order. */
void count_messages(struct flow *flow)
{
	const struct records *last = &flow->records[flow->hop_count - 1];
	struct captured_region *whole = &flow->region;
	size_t count = flow->hops[flow->hop_count - 1].region->member_count;
	uint32_t indexes[MAX_HOPS];

	for (size_t i = 0; i < last->block_count; i++) {
		const struct block *block = &last->blocks[i];
		struct member *member = find_member(whole->members + whole->member_count - count,
						    count, block->stream);

		for (uint32_t index = block->first; index < block->first + block->count; index++)
			member->passes += trace_back(flow, index, indexes);
	}
	for (size_t i = 0; i < whole->member_count; i++)
		whole->passes += whole->members[i].passes;
	for (size_t i = 0; whole->has_arrivals && i < flow->records->block_count; i++)
		count_arrivals(flow, &flow->records->blocks[i]);
}

static inline void fetch(struct assembler *a, unsigned int hop)
{
	a->blocks[hop] = block_of(&a->flow->records[hop], a->indexes[hop]);
	a->records[hop] = record_in(&a->flow->records[hop], a->blocks[hop], a->indexes[hop]);
}

/* From the first hop's arrival or start to the last hop's end. */
static int64_t whole_time(struct assembler *a)
{
	unsigned int last = a->flow->hop_count - 1;
	uint64_t ticks;

	fetch(a, 0);
	fetch(a, last);
	ticks = a->records[last]->tsc[1] - a->records[0]->tsc[0];
	a->arrival_wait = a->flow->hops->wait_row ?
				  wait_since_arrival(a->blocks[0]->stream, a->records[0]) :
				  RAWPMU_NO_COUNT;
	if (ticks >= MOST_TICKS)
		return RAWPMU_NO_COUNT;
	return flow_ns(a->flow, (int64_t)ticks) +
	       (a->arrival_wait == RAWPMU_NO_COUNT ? 0 : a->arrival_wait);
}

static unsigned int decode_hops(struct assembler *a)
{
	unsigned int flags = 0;

	for (unsigned int hop = 0; hop < a->flow->hop_count; hop++) {
		struct pass *pass = &a->decoders[hop].pass;
		const struct block *block;

		fetch(a, hop);
		block = a->blocks[hop];
		decode_record(&a->decoders[hop], block->stream, a->records[hop]);
		pass->index = a->indexes[hop];
		pass->position = position_in(block, pass->index);
		pass->sequence = block->chunk->first_sequence + (pass->index - block->first);
		flags |= pass->flags;
	}
	return flags;
}

/* It is unknown at the start of a block, which is rare. */
static int64_t idle_before(const struct assembler *a)
{
	const struct block *block = a->blocks[0];
	const struct record *before;

	if (a->indexes[0] == block->first || follows_unrecorded(block, a->indexes[0]))
		return RAWPMU_NO_COUNT;
	before = (const struct record *)((const char *)a->records[0] - block->record_bytes);
	return a->records[0]->tsc[0] - before->tsc[1] < MOST_TICKS ?
		       (int64_t)(a->records[0]->tsc[0] - before->tsc[1]) :
		       RAWPMU_NO_COUNT;
}

static void add_hop_rows(struct assembler *a, unsigned int number)
{
	const struct hop *hop = &a->flow->hops[number];
	const struct captured_region *own = hop->region;
	size_t columns = a->flow->region.columns;
	const int64_t *from = a->passes[number]->values;
	int64_t *to = a->message.values;

	for (unsigned int row = 0; row < own->rows; row++)
		for (unsigned int column = 0; column < own->columns; column++)
			to[(hop->row + row) * columns + hop->columns[column]] = *from++;
	if (hop->wait_row)
		to[hop->wait_row * columns] =
			number ? flow_ns(a->flow, ticks_between(a->passes[number - 1]->end_tsc,
								a->passes[number]->start_tsc)) :
				 a->arrival_wait;
}

/* The whole message has a count only if every hop has. */
static void add_up_counts(struct assembler *a)
{
	size_t columns = a->flow->region.columns;
	int64_t *values = a->message.values;

	for_each_bit(column, a->flow->counted[0] & ~BIT(0)) {
		values[column] = 0;
		for (unsigned int hop = 0;
		     hop < a->flow->hop_count && values[column] != RAWPMU_NO_COUNT; hop++) {
			int64_t count = values[a->flow->hops[hop].row * columns + column];

			values[column] = count == RAWPMU_NO_COUNT ? count : values[column] + count;
		}
	}
}

static void assemble(struct assembler *a, int64_t ns)
{
	const struct pass *last = a->passes[a->flow->hop_count - 1];
	struct pass *message = &a->message;

	message->record = last->record;
	message->sequence = last->sequence;
	message->tag = last->tag;
	message->start_tsc = a->passes[0]->start_tsc;
	message->end_tsc = last->end_tsc;
	message->idle_ticks = idle_before(a);
	message->values[0] = ns;
	for (unsigned int hop = 0; hop < a->flow->hop_count; hop++) {
		for (unsigned int i = 0; i < a->flow->hops[hop].region->attached_count; i++)
			message->attached[a->flow->hops[hop].first_value + i] =
				a->passes[hop]->attached[i];
		if (!a->selection->only_time)
			add_hop_rows(a, hop);
	}
	attach_fields(a->selection->region, message);
	if (!a->selection->only_time)
		add_up_counts(a);
}

static bool passes_screen(struct assembler *a, int64_t ns, void *data)
{
	return !a->selection->screen || a->selection->screen(&a->message, ns, data);
}

static void read_block(struct assembler *a, const struct block *block, pass_visitor *visit,
		       void *data)
{
	const struct selection *selection = a->selection;
	const struct captured_region *region = selection->region;
	struct pass *message = &a->message;

	message->stream = block->stream;
	for (uint32_t index = block->first; index < block->first + block->count; index++) {
		int64_t ns;

		if ((region->groups && region->groups[index] != region->group) ||
		    !trace_back(a->flow, index, a->indexes))
			continue;
		message->index = index;
		message->position = position_in(block, index);
		ns = whole_time(a);
		/* The screen counts what it sees, so it must not see a message that is not clean.
		 */
		if (message->position < selection->skipped || ns < selection->least_ns ||
		    (!selection->clean && !passes_screen(a, ns, data)))
			continue;
		message->flags = decode_hops(a);
		if (selection->clean && (message->flags || !passes_screen(a, ns, data)))
			continue;
		assemble(a, ns);
		visit(message, data);
	}
}

int read_messages(const struct selection *selection, pass_visitor *visit, void *data,
		  struct rawpmu_error *error)
{
	struct flow *flow = selection->region->flow;
	const struct records *last = &flow->records[flow->hop_count - 1];
	struct assembler *a = calloc(1, sizeof(*a));

	if (!a)
		return out_of_memory(error);
	a->selection = selection;
	a->flow = flow;
	a->message.hops = a->passes;
	a->message.weight = 1;
	for (size_t i = 0; i < ARRAY_SIZE(a->message.values); i++)
		a->message.values[i] = RAWPMU_NO_COUNT;
	for (unsigned int hop = 0; hop < flow->hop_count; hop++) {
		a->selections[hop] = select_all(flow->capture, flow->hops[hop].region);
		a->selections[hop].only_time = selection->only_time;
		a->decoders[hop].selection = &a->selections[hop];
		a->passes[hop] = &a->decoders[hop].pass;
	}
	for (size_t i = 0; i < last->block_count; i++)
		if (selection->run == ANY_RUN || selection->run == (int)last->blocks[i].stream->run)
			read_block(a, &last->blocks[i], visit, data);
	free(a);
	return flow_failure(flow, error);
}
