/* SPDX-License-Identifier: MIT */
/* One pass, as the probes store it, the ring holds it and a capture keeps it. */
#ifndef RECORDER_RECORD_H
#define RECORDER_RECORD_H

#include "common/format/word.h"

enum { NAME_MAX_BYTES = 127, DESCRIPTION_MAX_BYTES = 128 << 10 };

/*
 * After this come the low 32 bits of each counter at enter and at leave, and then each mark: the
 * low 32 bits of the TSC, and of each counter if marks read them.
 */
struct record {
	uint64_t word[2], tsc[2], tag;
	uint8_t path, mark_path;
	uint16_t unused;
	uint32_t cursor; /* the bytes after this structure that the pass would have filled */
};

struct record_layout {
	unsigned int counters, mark_counters, marks;
};

static inline uint32_t mark_bytes(const struct record_layout *layout)
{
	return 4 + 4 * layout->mark_counters;
}

/* What .cursor is when the pass has had this many marks. */
static inline uint32_t cursor_after(const struct record_layout *layout, unsigned int marks)
{
	return 8 * layout->counters + marks * mark_bytes(layout);
}

static inline uint32_t record_bytes(const struct record_layout *layout)
{
	return (sizeof(struct record) + cursor_after(layout, layout->marks) + 7) / 8 * 8;
}

/*
 * What the probes themselves add to a stage, which depends on the probes at its ends, and to a
 * pass.
 */
enum interval { INTERVAL_PASS, INTERVAL_FIRST, INTERVAL_MIDDLE, INTERVAL_LAST, INTERVALS };
enum { QUANTITIES = 1 + RAWPMU_MAX_COUNTERS }; /* ticks, and then the counters */

struct probe_costs {
	int64_t of[FLAVOURS][INTERVALS][QUANTITIES];
};

static inline enum interval interval_of(const struct record_layout *layout, unsigned int stage)
{
	return !stage ? INTERVAL_FIRST : stage == layout->marks ? INTERVAL_LAST : INTERVAL_MIDDLE;
}

/* A quantity's reading at a point: 0 is enter, then come the marks, and then leave. */
static inline uint32_t record_reading(const struct record *record,
				      const struct record_layout *layout, unsigned int point,
				      unsigned int quantity)
{
	const uint32_t *after = (const uint32_t *)(record + 1);

	if (point && point <= layout->marks)
		return after[cursor_after(layout, point - 1) / 4 + quantity];
	return quantity ? after[2 * (quantity - 1) + !!point] : (uint32_t)record->tsc[!!point];
}

static inline int64_t record_difference(const struct record *record,
					const struct record_layout *layout, unsigned int from,
					unsigned int to, unsigned int quantity)
{
	return (uint32_t)(record_reading(record, layout, to, quantity) -
			  record_reading(record, layout, from, quantity));
}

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
