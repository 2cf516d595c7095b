/* SPDX-License-Identifier: MIT */
/* For C++: one pass of a region, which ends with the scope. Include <rawpmu.h>, not this. */
#ifndef RAWPMU_GUARD_H
#define RAWPMU_GUARD_H

/* clang-format off */
/* A call that was not inlined would be counted with the pass. */
#define RAWPMU_ALWAYS_ __attribute__((__always_inline__))

/*
 * Its region may be NULL, and then it does nothing. It never throws, and cannot be copied. If
 * another pass has replaced its own, as when coroutines overlap, it leaves that pass open.
 */
class rawpmu_guard {
public:
	/* Starts a pass, as rawpmu_enter() does. */
	RAWPMU_ALWAYS_ explicit rawpmu_guard(struct rawpmu_region *region, uint64_t tag = 0)
		: region_(region), tag_(tag), ticket_(rawpmu_guard_ticket_(region))
	{
		rawpmu_enter(region);
	}
	/* Records the pass with its tag, as rawpmu_leave() does, unless it was cancelled. */
	RAWPMU_ALWAYS_ ~rawpmu_guard()
	{
#if defined(RAWPMU_OUT_OF_LINE) || defined(RAWPMU_DISABLE)
		rawpmu_guard_leave_(region_, tag_, ticket_);
#else
		rawpmu_guard_leave_inline_(region_, &tag_, &ticket_);
#endif
	}
	rawpmu_guard(const rawpmu_guard &) = delete;
	rawpmu_guard &operator=(const rawpmu_guard &) = delete;

	/* Ends a stage and starts the next. */
	RAWPMU_ALWAYS_ void mark() { rawpmu_mark(region_); }
	/* These two are rawpmu_set() and rawpmu_arrived(). */
	RAWPMU_ALWAYS_ void set(unsigned int index, int64_t value) { rawpmu_set(region_, index, value); }
	RAWPMU_ALWAYS_ void arrived(int64_t unix_ns) { rawpmu_arrived(region_, unix_ns); }
	/* Ends the pass without recording it. */
	RAWPMU_ALWAYS_ void cancel() { rawpmu_guard_cancel_(region_, ticket_); region_ = nullptr; }
	/* Replaces the tag that the pass will be recorded with. */
	RAWPMU_ALWAYS_ void set_tag(uint64_t tag) { tag_ = tag; }

private:
	struct rawpmu_region *region_;
	uint64_t tag_, ticket_;
};
/* clang-format on */

#endif
