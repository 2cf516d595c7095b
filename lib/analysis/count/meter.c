// SPDX-License-Identifier: MIT
#include "analysis/count/meter.h"
#include "common/format/word.h"
#include "common/support/array.h"

#define MOST_SECONDS_BETWEEN_READS 10.0
#define READS_IN_A_WRAP 8

static bool takes_turns(const struct meter *meter)
{
	return meter->source->rounds > 1 && !meter->counting->exact;
}

/* The fewest seconds in which one of the counters could come back to the same value. */
static double quickest_wrap(const struct meter *meter)
{
	uint64_t mask = UINT64_MAX;

	for_each_item(event, meter->events, meter->event_count)
		if (event->round == meter->round && !meter->source->lost)
			mask = MIN(mask, event->mask);
	return (double)mask / MOST_PER_TICK / ((double)meter->tsc_khz * 1e3);
}

static void note_loss(struct meter *meter)
{
	meter->source->lost = true;
	buffer_add_note(
		&meter->counting->notes,
		"CPU %d was lost to hotplug, suspend or a pinned perf event; the time after "
		"that was not counted",
		meter->source->cpu);
}

static void note_lateness(struct meter *meter)
{
	meter->source->late = true;
	buffer_add_note(&meter->counting->notes,
			"warning: stat was held up for so long that a counter of CPU %d may have "
			"wrapped unseen; that time was not counted",
			meter->source->cpu);
}

/*
 * Returns the nanoseconds since the reading before. A reading is dated by when it was asked for:
 * the other CPU answers at once, and a reader that is preempted loses its CPU on the way back.
 */
static double take_reading(struct meter *meter)
{
	double before = meter->asked_at;

	for (size_t i = 0; i < meter->event_count; i++)
		meter->events[i].previous = meter->events[i].value;
	meter->asked_at = meter->ops->now();
	if (!meter->source->lost && !meter->ops->read(meter))
		note_loss(meter);
	return (meter->asked_at - before) * 1e9;
}

int meter_start(struct meter *meter, unsigned int round, struct rawpmu_error *error)
{
	int result;

	meter->round = round;
	result = meter->source->lost ? 0 : meter->ops->program(meter, error);
	if (result == -ENODEV)
		note_loss(meter);
	else if (result)
		return result;
	/* Programming does not reset AMD's cycles counter, so a round starts with a reading. */
	take_reading(meter);
	return 0;
}

void meter_read(struct meter *meter)
{
	double earliest = meter->asked_at, ns = take_reading(meter);
	bool valid = !meter->source->lost;

	/* The two readings may have been taken at the far ends of their calls. */
	if (valid && meter->ops->now() - earliest > quickest_wrap(meter)) {
		note_lateness(meter);
		valid = false;
	}
	for_each_item(event, meter->events, meter->event_count) {
		struct tally *tally = &meter->source->tallies[event->index];
		bool has_counter = event->round == meter->round;

		if (has_counter || takes_turns(meter))
			tally->enabled += ns;
		if (has_counter && valid) {
			tally->count += (double)((event->value - event->previous) & event->mask);
			tally->running += ns;
		}
	}
}

int meter_rotate(struct meter *meter, struct rawpmu_error *error)
{
	double turn_ended;
	int result;

	meter_read(meter);
	if (!takes_turns(meter))
		return 0;
	turn_ended = meter->asked_at;
	result = meter_start(meter, (meter->round + 1) % meter->source->rounds, error);
	/*
	 * The CPU works on while its counters are being changed, however long the reader is held up
	 * in between, so that time is scaled over too. Only the reader's interrupts stop it.
	 */
	for_each_item(event, meter->events, meter->event_count)
		meter->source->tallies[event->index].enabled +=
			(meter->asked_at - turn_ended) * 1e9;
	return result;
}

double meter_period(const struct meter *meter)
{
	if (takes_turns(meter))
		return SECONDS_IN_A_TURN;
	return MIN(quickest_wrap(meter) / READS_IN_A_WRAP, MOST_SECONDS_BETWEEN_READS);
}
