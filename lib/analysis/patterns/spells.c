// SPDX-License-Identifier: MIT
#include "analysis/patterns/spells.h"

static uint64_t end_of(const struct sampled_pass *message)
{
	return message->start_tsc +
	       (uint64_t)MAX(message->values[0] * (double)message->stream->tsc_khz / 1e6, 0);
}

/* The message that caused a spell may itself be only near the tail. */
static void mark_spell(struct sampled_pass *first, const struct sampled_pass *end,
		       bool reaches_tail)
{
	for (struct sampled_pass *message = first; reaches_tail && message < end; message++) {
		if (message->band == BAND_ORDINARY)
			continue;
		message->band = message == first ? BAND_TAIL : BAND_ORDINARY;
		message->at_random = false;
	}
}

void keep_starts_of_spells(struct pass_sample *sample)
{
	struct sampled_pass *end = sample->passes + sample->count, *first = end;
	bool reaches_tail = false;
	uint64_t until = 0;

	for (struct sampled_pass *message = sample->passes; message < end; message++) {
		if (message->band == BAND_ORDINARY)
			continue;
		if (first == end || message->stream->thread != first->stream->thread ||
		    message->start_tsc >= until) {
			mark_spell(first, message, reaches_tail);
			first = message;
			reaches_tail = false;
			until = 0;
		}
		reaches_tail |= message->band == BAND_TAIL;
		until = MAX(until, end_of(message));
	}
	mark_spell(first, end, reaches_tail);
}
