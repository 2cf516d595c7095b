// SPDX-License-Identifier: MIT
/* From a span's raw readings to flags, counts and time. */
#include "probe/session/session.h"
#include "common/cpu/tsc.h"

/* The session, or NULL if it is off, or the span is another's or predates a change of events. */
static const struct session *owner_of(const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	const struct session *s = span && span->session == pmu ? session_of(pmu) : NULL;

	return s && span->tsc[0] >= s->changed_at ? s : NULL;
}

/* The common case. An out-of-line probe sets a bit in the second word, so its words differ. */
static bool is_undisturbed_inline(const struct rawpmu_span *span)
{
	return span->word[0] == span->word[1] && !(span->word[0] & RAWPMU_WORD_STATE);
}

static bool is_too_long(const struct session *s, const struct rawpmu_span *span)
{
	return span->tsc[1] - span->tsc[0] > s->too_long;
}

static unsigned int flags_of(const struct session *s, const struct rawpmu_span *span)
{
	unsigned int flags = 0;

	if (!s)
		return RAWPMU_INVALID;
	if (!is_undisturbed_inline(span))
		flags = flags_between(s->handle->is_perf, span->word[0], span->word[1]);
	/* Time also runs backwards in a span that was begun again and not ended. */
	if (is_too_long(s, span))
		flags |= span->tsc[1] < span->tsc[0] ? RAWPMU_INVALID : RAWPMU_TOO_LONG;
	return flags;
}

static const struct overhead *overhead_of(const struct session *s, const struct rawpmu_span *span)
{
	return &s->overhead[probe_kind_of(span->word[1])];
}

static int64_t difference(const struct session *s, const struct rawpmu_span *span, size_t event)
{
	return (int64_t)((span->count[event][1] - span->count[event][0]) &
			 s->counters.masks[event]);
}

unsigned int rawpmu_flags(const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	return flags_of(owner_of(pmu, span), span);
}

int64_t rawpmu_raw_count(const struct rawpmu *pmu, const struct rawpmu_span *span,
			 unsigned int event)
{
	const struct session *s = owner_of(pmu, span);

	if (!s || event >= s->counters.count || !counts_hold(pmu->is_perf, flags_of(s, span)))
		return RAWPMU_NO_COUNT;
	return difference(s, span, event);
}

int64_t rawpmu_count(const struct rawpmu *pmu, const struct rawpmu_span *span, unsigned int event)
{
	int64_t raw = rawpmu_raw_count(pmu, span, event);

	return raw == RAWPMU_NO_COUNT ? raw : raw - overhead_of(pmu->session, span)->counts[event];
}

/* Out of line, so that the common case in rawpmu_counts() saves no registers. */
static __attribute__((noinline)) unsigned int count_one_by_one(const struct rawpmu *pmu,
							       const struct rawpmu_span *span,
							       int64_t *counts, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		counts[i] = rawpmu_count(pmu, span, i);
	return rawpmu_flags(pmu, span);
}

unsigned int rawpmu_counts(const struct rawpmu *pmu, const struct rawpmu_span *span,
			   int64_t *counts, unsigned int size)
{
	const struct session *s = owner_of(pmu, span);

	if (!s || size > s->counters.count || !is_undisturbed_inline(span) || is_too_long(s, span))
		return count_one_by_one(pmu, span, counts, size);
	for (size_t i = size; i--;)
		counts[i] = difference(s, span, i) - s->overhead[PROBE_INLINE].counts[i];
	return 0;
}

int64_t rawpmu_raw_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	if (!owner_of(pmu, span) || span->tsc[1] < span->tsc[0])
		return RAWPMU_NO_COUNT;
	return (int64_t)(span->tsc[1] - span->tsc[0]);
}

int64_t rawpmu_ticks(const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	int64_t raw = rawpmu_raw_ticks(pmu, span);

	return raw == RAWPMU_NO_COUNT ? raw : raw - overhead_of(pmu->session, span)->ticks;
}

int64_t rawpmu_ns(const struct rawpmu *pmu, const struct rawpmu_span *span)
{
	int64_t ticks = rawpmu_ticks(pmu, span);

	return ticks == RAWPMU_NO_COUNT ? ticks : ticks_to_ns(ticks, pmu->session->tsc_khz);
}

int64_t rawpmu_delta(const struct rawpmu *pmu, unsigned int event, uint64_t before, uint64_t after)
{
	const struct session *s = session_of(pmu);

	if (!s || event >= s->counters.count || before == (uint64_t)RAWPMU_NO_COUNT ||
	    after == (uint64_t)RAWPMU_NO_COUNT)
		return RAWPMU_NO_COUNT;
	return (int64_t)((after - before) & s->counters.masks[event]);
}
