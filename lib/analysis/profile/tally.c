// SPDX-License-Identifier: MIT
/* Adding the samples up by function, by line and by stack. */
#include "commands/profile/profile.h"

static void ensure_row(const struct profile *p, struct tally *tally, size_t row)
{
	size_t bytes = sizeof(struct amount) * p->data.column_count * SETS;

	for (; tally->rows <= row; tally->rows++) {
		if (!array_grow((void *)&tally->amounts, tally->rows, bytes))
			die_of_memory();
		memset(amount_at(p, tally, tally->rows, 0, 0), 0, bytes);
	}
}

static void add(const struct profile *p, struct tally *tally, size_t row,
		const struct sample *sample, enum set set)
{
	struct amount *amount;

	ensure_row(p, tally, row);
	amount = amount_at(p, tally, row, sample->event->column, set);
	amount->weight += (double)sample->period;
	amount->samples++;
}

/* The callers' functions, innermost first. A chain starts with the place of the interrupt itself.
 */
static size_t find_callers(struct profile *p, const struct sample *sample, uint32_t *callers)
{
	bool in_user = !sample->in_kernel, first_in_user = true;
	size_t count = 0;

	for (size_t i = 0; i < sample->depth && count < MAX_DEPTH; i++) {
		uint64_t address = load(sample->chain + 8 * i, 8);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			in_user = address == (uint64_t)PERF_CONTEXT_USER;
			continue;
		}
		if (!in_user)
			continue;
		/* A return address is past the call, and may be past the function. */
		if (!first_in_user || sample->in_kernel)
			callers[count++] =
				place_of(&p->places, sample->pid, address - !first_in_user, false)
					.function;
		first_in_user = false;
	}
	return count;
}

static void add_sample(struct profile *p, const struct sample *sample, enum set set)
{
	struct place place = place_of(&p->places, sample->pid, sample->ip, sample->in_kernel);
	uint32_t stack[1 + MAX_DEPTH], frame = 0;
	size_t depth = 1 + find_callers(p, sample, stack + 1);

	stack[0] = place.function;
	add(p, &p->by_function, place.function, sample, set);
	if (place.line != NO_LINE)
		add(p, &p->by_line, place.line, sample, set);
	add(p, &p->by_frame, frame, sample, set);
	while (depth--) {
		frame = number_of(&p->frames, frame, stack[depth]);
		add(p, &p->by_frame, frame, sample, set);
	}
}

void tally_samples(struct profile *p)
{
	places_init(&p->places, &p->data);
	ensure_row(p, &p->by_frame, number_of(&p->frames, UINT64_MAX, 0));
	for (size_t i = 0; i < p->data.record_count; i++) {
		size_t offset = p->data.timeline[i].value;
		enum set set = p->sets ? p->sets[i] : CHOSEN;
		struct sample sample;

		if (header_at(&p->data, offset).type != PERF_RECORD_SAMPLE) {
			places_follow(&p->places, offset);
			continue;
		}
		if (!read_sample(&p->data, offset, &sample) || sample.event->column < 0 ||
		    !(sample.event->modes & (sample.in_kernel ? MODE_KERNEL : MODE_USER)))
			continue;
		p->all_samples[sample.event->column]++;
		if (set != LEFT_OUT)
			add_sample(p, &sample, set);
	}
}
