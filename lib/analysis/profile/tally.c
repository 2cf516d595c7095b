// SPDX-License-Identifier: MIT
#include "analysis/profile/tally.h"
#include "common/support/array.h"

#include <math.h>

/* Where a sample fell. */
struct origin {
	enum set set;
	uint32_t pass;
};

/* Adds empty rows until @row exists. */
static int ensure_row(const struct profile *p, struct tally *tally, size_t row)
{
	size_t bytes = sizeof(struct amount) * p->data->column_count * SETS;

	for (; tally->rows <= row; tally->rows++) {
		if (!array_grow((void *)&tally->amounts, tally->rows, bytes))
			return -ENOMEM;
		memset(amount_at(p, tally, tally->rows, 0, 0), 0, bytes);
	}
	return 0;
}

static int add_to_row(const struct profile *p, struct tally *tally, size_t row,
		      const struct sample *sample, struct origin origin)
{
	double period = (double)sample->period;
	struct amount *amount;

	if (row >= tally->rows && ensure_row(p, tally, row))
		return -ENOMEM;
	amount = amount_at(p, tally, row, sample->event->column, origin.set);
	if (amount->latest_pass != origin.pass)
		amount->latest_weight = 0;
	amount->squares += period * (period + 2 * amount->latest_weight);
	amount->latest_weight += period;
	amount->latest_pass = origin.pass;
	amount->weight += period;
	amount->samples++;
	return 0;
}

/* The places of a sample and of its callers, innermost first. */
struct stack {
	struct place places[1 + MAX_CALLERS];
	int depth;
};

/* Where the kernel's functions have no names, its frames count as one. */
static void push_caller(const struct profile *p, struct stack *stack, struct place place)
{
	const struct function *function = &p->places.functions[place.function];

	if (function->named || function->binary != BINARY_KERNEL ||
	    stack->places[stack->depth - 1].function != place.function)
		stack->places[stack->depth++] = place;
}

static int add_chain(struct profile *p, const struct sample *sample, struct stack *stack)
{
	uint64_t context = sample->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	bool is_return_address = false;

	for (size_t i = 0; i < sample->depth && stack->depth <= MAX_CALLERS; i++) {
		uint64_t address = chain_entry(sample, i);
		bool in_kernel = context == (uint64_t)PERF_CONTEXT_KERNEL;
		struct place place;

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			context = address;
			is_return_address = false;
			continue;
		}
		if (!in_kernel && context != (uint64_t)PERF_CONTEXT_USER)
			continue;
		/*
		 * A mode's first address is where it was interrupted, which is a caller only if the
		 * sample is in another mode. The others are return addresses. Each of those is past
		 * its call, and so may be past the end of its function.
		 */
		if (is_return_address || in_kernel != sample->in_kernel) {
			address -= is_return_address;
			if (in_kernel ? places_find_kernel(&p->places, address, &place) :
					places_find(&p->places, sample->pid, address, &place))
				return -ENOMEM;
			push_caller(p, stack, place);
		}
		is_return_address = true;
	}
	return 0;
}

/* The first frame is the sample's own. perf has moved the return addresses into their calls. */
static int add_unwound(struct profile *p, const struct sample *sample,
		       const struct unwound_frame *frames, size_t depth, struct stack *stack)
{
	for (size_t i = 1; i < depth && stack->depth <= MAX_CALLERS; i++) {
		struct place place;

		if (places_find_in_file(&p->places, sample->pid, frames[i].path, frames[i].offset,
					&place))
			return -ENOMEM;
		push_caller(p, stack, place);
	}
	return 0;
}

/* @frames, of which there are @depth, are what perf unwound. */
static int find_stack(struct profile *p, const struct sample *sample,
		      const struct unwound_frame *frames, size_t depth, struct stack *stack)
{
	stack->depth = 1;
	if (sample->in_guest)
		return places_find_guest(&p->places, stack->places);
	if (sample->in_kernel ? places_find_kernel(&p->places, sample->ip, stack->places) :
				places_find(&p->places, sample->pid, sample->ip, stack->places))
		return -ENOMEM;
	if (depth > 1)
		return add_unwound(p, sample, frames, depth, stack);
	p->not_unwound += p->data->needs_unwinding &&
			  sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	return add_chain(p, sample, stack);
}

/* A library's code that was not inlined goes to the nearest caller in the user's source. */
static int own_line_of(const struct stack *stack)
{
	int line = stack->places->own_line;

	for (int i = 1; line == NO_LINE && i < stack->depth; i++)
		line = stack->places[i].own_line;
	return line == NO_LINE ? stack->places->line : line;
}

static int add_sample(struct profile *p, const struct sample *sample, const struct stack *stack,
		      struct origin origin)
{
	int line = stack->places->line, own_line = own_line_of(stack), frame = ROOT_FRAME;

	p->moved_samples += origin.set == CHOSEN && own_line != line;
	if (add_to_row(p, &p->by_function, stack->places->function, sample, origin) ||
	    (line != NO_LINE && add_to_row(p, &p->by_line, line, sample, origin)) ||
	    (own_line != NO_LINE && add_to_row(p, &p->by_own_line, own_line, sample, origin)) ||
	    add_to_row(p, &p->by_frame, frame, sample, origin))
		return -ENOMEM;
	for (int i = stack->depth; i--;) {
		frame = numbering_add(&p->frames, frame, stack->places[i].function);
		if (frame < 0 || add_to_row(p, &p->by_frame, frame, sample, origin))
			return -ENOMEM;
	}
	return 0;
}

/*
 * IBS cannot leave a mode out, so its samples of a mode that was not asked for are dropped here. A
 * sample in a mode that was not even counted has skidded there, and its event is a wanted one.
 */
static bool count_sample(struct profile *p, const struct sample *sample)
{
	unsigned int mode = sample->in_kernel ? MODE_KERNEL : MODE_USER;
	const struct sampled_event *event = sample->event;

	if (event->column < 0)
		return false;
	if (counted_modes(event) & mode && !(event->modes & mode)) {
		p->unwanted[event->column]++;
		return false;
	}
	p->skidded[event->column] += !(counted_modes(event) & mode);
	p->all_samples[event->column]++;
	return true;
}

static int tally_record(struct profile *p, struct unwound *unwound, size_t index)
{
	struct origin origin = { .set = CHOSEN };
	const struct unwound_stack *found;
	struct sample sample;
	struct stack stack;
	size_t depth;

	if (!timeline_sample(p->data, index, &sample)) {
		struct mapping_change change = timeline_change(p->data, index);

		return places_apply(&p->places, &change);
	}
	found = unwound_take(unwound, sample.tid, p->data->has_untimed_samples ? 0 : sample.time);
	depth = found ? found->depth : 0;
	if (!count_sample(p, &sample))
		return 0;
	if (p->join->sets)
		origin = (struct origin){ p->join->sets[index], p->join->pass_numbers[index] };
	if (origin.set == LEFT_OUT)
		return 0;
	return find_stack(p, &sample, depth ? unwound->frames + found->first : NULL, depth, &stack) ?:
		       add_sample(p, &sample, &stack, origin);
}

int tally_samples(struct profile *p, const struct perf_data *data, const struct join *join,
		  struct unwound *unwound, struct rawpmu_error *error)
{
	const uint64_t no_caller = UINT64_MAX;

	*p = (struct profile){ .data = data, .join = join };
	if (places_init(&p->places, &data->provenance) ||
	    numbering_add(&p->frames, no_caller, 0) != ROOT_FRAME ||
	    ensure_row(p, &p->by_frame, ROOT_FRAME))
		return out_of_memory(error);
	for (size_t i = 0; i < data->record_count; i++)
		if (tally_record(p, unwound, i))
			return out_of_memory(error);
	return places_shorten_names(&p->places) ? out_of_memory(error) : 0;
}

void profile_free(struct profile *p)
{
	places_free(&p->places);
	numbering_free(&p->frames);
	free(p->by_function.amounts);
	free(p->by_line.amounts);
	free(p->by_own_line.amounts);
	free(p->by_frame.amounts);
}

double largest_share(const struct profile *p, const struct tally *tally, size_t row, enum set set)
{
	double share = 0;

	for (unsigned int column = 0; column < p->data->column_count; column++)
		share = fmax(share, share_of(p, tally, row, column, set));
	return share;
}
