/* SPDX-License-Identifier: MIT */
/* For C++: one pass of a region, which ends with the scope. Include <rawpmu.h>, not this. */
#ifndef RAWPMU_GUARD_H
#define RAWPMU_GUARD_H

/* clang-format off */
#define RAWPMU_ALWAYS_ __attribute__((__always_inline__))

class rawpmu_guard {
public:
	RAWPMU_ALWAYS_ explicit rawpmu_guard(struct rawpmu_region *region, uint64_t tag = 0)
		: region_(region), tag_(tag) { rawpmu_enter(region); }
	RAWPMU_ALWAYS_ ~rawpmu_guard() { rawpmu_leave(region_, tag_); }
	rawpmu_guard(const rawpmu_guard &) = delete;
	rawpmu_guard &operator=(const rawpmu_guard &) = delete;

	RAWPMU_ALWAYS_ void mark() { rawpmu_mark(region_); }
	RAWPMU_ALWAYS_ void cancel() { rawpmu_cancel(region_); }
	RAWPMU_ALWAYS_ void set_tag(uint64_t tag) { tag_ = tag; }

private:
	struct rawpmu_region *region_;
	uint64_t tag_;
};
/* clang-format on */

#endif
