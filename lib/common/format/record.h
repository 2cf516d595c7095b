/* SPDX-License-Identifier: MIT */
/* One pass, as the probes store it, the ring holds it and a capture keeps it. */
#ifndef COMMON_FORMAT_RECORD_H
#define COMMON_FORMAT_RECORD_H

#include "common/format/word.h"

/* The longest name of a region or a stage, and the longest description of a ring. */
enum { NAME_MAX_BYTES = 127, DESCRIPTION_MAX_BYTES = 128 << 10 };

/*
 * The fixed start of a record. It is followed by the low 32 bits of each counter at enter and at
 * leave, and then by each mark: the low 32 bits of the TSC, and of each counter if marks read them.
 * Last comes a trailer, which starts with the mask of the events that were read, if not all were.
 */
struct record {
	uint64_t word[2], tsc[2]; /* the disturbance word and the TSC, at enter and at leave */
	uint64_t tag;
	uint8_t path, mark_path; /* the probes' own state, which means nothing to a reader */
	uint16_t opener; /* OPENER_CURRENT, or any other value for the probes of rawpmu 0.1.0 */
	uint32_t cursor; /* the bytes after this structure that the pass would have filled */
};

/* The last two values are those of a record whose pass has ended. */
enum { OPENER_RELEASED, OPENER_CURRENT, OPENER_CLOSED, OPENER_CANCELLED };

/* What follows struct record, which is the same for every record of a ring. */
struct record_layout {
	unsigned int counters; /* read at enter and at leave */
	unsigned int mark_counters; /* read at each mark: .counters, or 0 */
	unsigned int marks;
	unsigned int chosen_from; /* the number of events if a pass reads only some; else 0 */
	unsigned int trailer_bytes;
};

static inline uint32_t mark_bytes(const struct record_layout *layout)
{
	return 4 + 4 * layout->mark_counters;
}

/* The value of record.cursor once a pass has made @marks marks. */
static inline uint32_t cursor_after(const struct record_layout *layout, unsigned int marks)
{
	return 8 * layout->counters + marks * mark_bytes(layout);
}

static inline uint32_t record_bytes(const struct record_layout *layout)
{
	return (sizeof(struct record) + cursor_after(layout, layout->marks) +
		layout->trailer_bytes + 7) /
	       8 * 8;
}

/* The number of events that passes have counts of. */
static inline unsigned int counted_events(const struct record_layout *layout)
{
	return layout->chosen_from ? layout->chosen_from : layout->counters;
}

/* The mask of the events that the pass read. Its counters are in the order of the mask's bits. */
static inline uint32_t record_events(const struct record *record,
				     const struct record_layout *layout)
{
	if (!layout->chosen_from)
		return (uint32_t)BIT(layout->counters) - 1;
	return ((const uint32_t *)(record + 1))[cursor_after(layout, layout->marks) / 4];
}

static inline enum probe_kind record_probe_kind(const struct record *record)
{
	return probe_kind_of(record->word[1], record->opener == OPENER_CURRENT);
}

/* A whole pass, or a stage by the probes at its ends: enter and mark, two marks, mark and leave. */
enum interval { INTERVAL_PASS, INTERVAL_FIRST, INTERVAL_MIDDLE, INTERVAL_LAST, INTERVALS };
enum { QUANTITIES = 1 + RAWPMU_MAX_COUNTERS }; /* ticks, and then the events */

/* What the probes themselves add to each interval. Readers subtract it. */
struct probe_costs {
	int64_t of[PROBE_KINDS][INTERVALS][QUANTITIES];
};

static inline enum interval interval_of(const struct record_layout *layout, unsigned int stage)
{
	return !stage ? INTERVAL_FIRST : stage == layout->marks ? INTERVAL_LAST : INTERVAL_MIDDLE;
}

/* A quantity's reading at @point, where 0 is enter, 1 is the first mark, and the last is leave. */
static inline uint32_t record_reading(const struct record *record,
				      const struct record_layout *layout, unsigned int point,
				      unsigned int quantity)
{
	const uint32_t *after = (const uint32_t *)(record + 1);

	if (point && point <= layout->marks)
		return after[cursor_after(layout, point - 1) / 4 + quantity];
	return quantity ? after[2 * (quantity - 1) + !!point] : (uint32_t)record->tsc[!!point];
}

/* How far a quantity advanced between two points, modulo 2^32. */
static inline int64_t record_difference(const struct record *record,
					const struct record_layout *layout, unsigned int from,
					unsigned int to, unsigned int quantity)
{
	return (uint32_t)(record_reading(record, layout, to, quantity) -
			  record_reading(record, layout, from, quantity));
}

/* The pass's RAWPMU_* flags. A pass with the wrong number of marks is invalid. */
static inline unsigned int record_flags(const struct record *record,
					const struct record_layout *layout, bool perf)
{
	unsigned int flags = flags_between(perf, record->word[0], record->word[1]);
	uint64_t ticks = record->tsc[1] - record->tsc[0];

	if (record->cursor != cursor_after(layout, layout->marks) || (int64_t)ticks < 0)
		return flags | RAWPMU_INVALID;
	if ((layout->counters && ticks > UINT32_MAX / MOST_PER_TICK) ||
	    (layout->marks && ticks > UINT32_MAX))
		flags |= RAWPMU_TOO_LONG;
	return flags;
}

#endif
