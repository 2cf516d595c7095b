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

/* Finds the callers' functions in user mode, innermost first. Returns their count, or -ENOMEM. */
static int find_callers(struct profile *p, const struct sample *sample, int *callers)
{
	bool in_user = !sample->in_kernel, is_return_address = false;
	int count = 0;

	for (size_t i = 0; i < sample->depth && count < MAX_CALLERS; i++) {
		uint64_t address = chain_entry(sample, i);
		struct place place;

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			in_user = address == (uint64_t)PERF_CONTEXT_USER;
			continue;
		}
		if (!in_user)
			continue;
		/*
		 * The first user address is where user mode was interrupted, which is a caller only
		 * if the sample is in the kernel. The others are return addresses. Each of those is
		 * past its call, and so may be past the end of its function.
		 */
		if (is_return_address || sample->in_kernel) {
			if (places_find(&p->places, sample->pid, address - is_return_address,
					&place))
				return -ENOMEM;
			callers[count++] = place.function;
		}
		is_return_address = true;
	}
	return count;
}

/* Adds the sample to each frame from the root down to @function, in which it was taken. */
static int add_to_frames(struct profile *p, const struct sample *sample, int function,
			 struct origin origin)
{
	int stack[1 + MAX_CALLERS], frame = ROOT_FRAME;
	int callers = find_callers(p, sample, stack + 1);

	if (callers < 0 || add_to_row(p, &p->by_frame, frame, sample, origin))
		return -ENOMEM;
	stack[0] = function;
	for (int i = callers; i >= 0; i--) {
		frame = numbering_add(&p->frames, frame, stack[i]);
		if (frame < 0 || add_to_row(p, &p->by_frame, frame, sample, origin))
			return -ENOMEM;
	}
	return 0;
}

static int add_sample(struct profile *p, const struct sample *sample, struct origin origin)
{
	struct place place;
	int result = sample->in_kernel ? places_find_kernel(&p->places, &place) :
					 places_find(&p->places, sample->pid, sample->ip, &place);

	if (result || add_to_row(p, &p->by_function, place.function, sample, origin))
		return -ENOMEM;
	if (place.line != NO_LINE && add_to_row(p, &p->by_line, place.line, sample, origin))
		return -ENOMEM;
	return add_to_frames(p, sample, place.function, origin);
}

/* IBS cannot leave a mode out, so the samples of a mode that was not asked for are dropped here. */
static bool is_wanted(const struct sample *sample)
{
	return sample->event->column >= 0 &&
	       sample->event->modes & (sample->in_kernel ? MODE_KERNEL : MODE_USER);
}

static int tally_record(struct profile *p, size_t index)
{
	struct origin origin = { .set = CHOSEN };
	struct sample sample;

	if (!timeline_sample(p->data, index, &sample)) {
		struct mapping_change change = timeline_change(p->data, index);

		return places_apply(&p->places, &change);
	}
	if (!is_wanted(&sample))
		return 0;
	p->all_samples[sample.event->column]++;
	if (p->join->sets)
		origin = (struct origin){ p->join->sets[index], p->join->pass_numbers[index] };
	return origin.set == LEFT_OUT ? 0 : add_sample(p, &sample, origin);
}

int tally_samples(struct profile *p, const struct perf_data *data, const struct join *join,
		  struct rawpmu_error *error)
{
	const uint64_t no_caller = UINT64_MAX;

	*p = (struct profile){ .data = data, .join = join };
	if (places_init(&p->places, data->modified) ||
	    numbering_add(&p->frames, no_caller, 0) != ROOT_FRAME ||
	    ensure_row(p, &p->by_frame, ROOT_FRAME))
		return out_of_memory(error);
	for (size_t i = 0; i < data->record_count; i++)
		if (tally_record(p, i))
			return out_of_memory(error);
	return 0;
}

void profile_free(struct profile *p)
{
	places_free(&p->places);
	numbering_free(&p->frames);
	free(p->by_function.amounts);
	free(p->by_line.amounts);
	free(p->by_frame.amounts);
}

double largest_share(const struct profile *p, const struct tally *tally, size_t row, enum set set)
{
	double share = 0;

	for (unsigned int column = 0; column < p->data->column_count; column++)
		share = fmax(share, share_of(p, tally, row, column, set));
	return share;
}
