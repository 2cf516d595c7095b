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
 * Last comes a trailer: the mask of the events that were read, if not all were, and the values.
 */
struct record {
	uint64_t word[2], tsc[2]; /* the disturbance word and the TSC, at enter and at leave */
	uint64_t tag;
	uint8_t path, mark_path; /* the probes' own state, which means nothing to a reader */
	uint8_t opener; /* which probes entered the pass */
	uint8_t attached; /* the probes' own too; see enum attached */
	uint32_t cursor; /* the bytes after this structure that the pass would have filled */
};

enum {
	OPENER_RELEASED, /* the probes of rawpmu 0.1.0 */
	OPENER_CURRENT,
	OPENER_CLOSED, /* a private record's pass has ended; to a reader, as OPENER_RELEASED */
	OPENER_CANCELLED, /* the same */
	/*
	 * As OPENER_CURRENT, with the right number of marks. The other seven bytes from .path on
	 * then hold an arrival time, so no region needs room for one.
	 */
	OPENER_ARRIVED,
};
/* What the library must add to the record. With an arrival, that is any values too. */
enum attached { ATTACHED_NOTHING, ATTACHED_ARRIVAL, ATTACHED_VALUES };
enum { ARRIVAL_BITS = 56 };

/* What follows struct record, which is the same for every record of a ring. */
struct record_layout {
	unsigned int counters; /* read at enter and at leave */
	unsigned int mark_counters; /* read at each mark: .counters, or 0 */
	unsigned int marks;
	unsigned int chosen_from; /* the number of events if a pass reads only some; else 0 */
	unsigned int values; /* how many the program can attach to a pass */
	unsigned int spare_bytes; /* a later version's additions, at the end */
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

/* Where in a record its values start. */
static inline uint32_t values_offset(const struct record_layout *layout)
{
	uint32_t mask_bytes = layout->chosen_from ? sizeof(uint32_t) : 0;

	return (sizeof(struct record) + cursor_after(layout, layout->marks) + mask_bytes + 7) / 8 *
	       8;
}

static inline uint32_t record_bytes(const struct record_layout *layout)
{
	return values_offset(layout) + 8 * layout->values + layout->spare_bytes;
}

static inline const int64_t *record_values(const struct record *record,
					   const struct record_layout *layout)
{
	return (const int64_t *)((const char *)record + values_offset(layout));
}

static inline bool record_has_its_marks(const struct record *record,
					const struct record_layout *layout)
{
	return record->cursor == cursor_after(layout, layout->marks) ||
	       record->opener == OPENER_ARRIVED;
}

/* The last 8 bytes of struct record, for a pass that arrived at @unix_ns. */
static inline uint64_t pack_arrival(int64_t unix_ns)
{
	return (uint16_t)unix_ns | OPENER_ARRIVED << 16 | (uint64_t)unix_ns >> 16 << 24;
}

/* The record has the time's low bits, which repeat every two years. @near supplies the rest. */
static inline int64_t record_arrival(const struct record *record, int64_t near)
{
	uint64_t low = record->path | record->mark_path << 8 | record->attached << 16 |
		       (uint64_t)record->cursor << 24;
	int64_t later = (int64_t)((low - (uint64_t)near) << (64 - ARRIVAL_BITS)) >>
			(64 - ARRIVAL_BITS);

	return record->opener == OPENER_ARRIVED ? (int64_t)((uint64_t)near + (uint64_t)later) :
						  RAWPMU_NO_COUNT;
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
	return probe_kind_of(record->word[1],
			     record->opener == OPENER_CURRENT || record->opener == OPENER_ARRIVED);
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

	if (!record_has_its_marks(record, layout) || (int64_t)ticks < 0)
		return flags | RAWPMU_INVALID;
	if ((layout->counters && ticks > UINT32_MAX / MOST_PER_TICK) ||
	    (layout->marks && ticks > UINT32_MAX))
		flags |= RAWPMU_TOO_LONG;
	return flags;
}

#endif
