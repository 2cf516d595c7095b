/* SPDX-License-Identifier: MIT */
/*
 * The probes that attach values and an arrival time to a pass. Include <rawpmu.h>, not this.
 *
 * They only store, so they never wait for a cold line. They do not ask whether a pass is open or
 * whose it is: enter resets what they write, and the library distrusts it if another thread or a
 * signal handler may have written there.
 */
#ifndef RAWPMU_ATTACH_H
#define RAWPMU_ATTACH_H

#include "asm.h"

/* clang-format off */

#define RAWPMU_SET_ASM_(number) RAWPMU_ASM_( \
	"test %[region], %[region]\n" \
	"jz " RAWPMU_TO_(done) "\n" \
	"movq %[value], " RAWPMU_AT_(RAWPMU_VALUES_ + 8 * number, "%[region]") "\n" \
RAWPMU_LABEL_(done) \
	: : [region] "r"(region), [value] "er"(value) : "cc")

/* With a constant index, three instructions are all that is left of this. */
RAWPMU_INLINE_ void rawpmu_set_(struct rawpmu_region *region, unsigned int index, int64_t value)
{
	if (index == 0)
		RAWPMU_SET_ASM_(0);
	else if (index == 1)
		RAWPMU_SET_ASM_(1);
	else if (index == 2)
		RAWPMU_SET_ASM_(2);
	else if (index == 3)
		RAWPMU_SET_ASM_(3);
}

RAWPMU_INLINE_ void rawpmu_arrived_(struct rawpmu_region *region, int64_t unix_ns)
{
	RAWPMU_ASM_(
		"test %[region], %[region]\n"
		"jz " RAWPMU_TO_(done) "\n"
		"movq %[time], " RAWPMU_AT_(RAWPMU_ARRIVAL_, "%[region]") "\n"
		"movb $1, " RAWPMU_AT_(RAWPMU_READINGS_ + RAWPMU_RECORD_ARRIVED_, "%[region]") "\n"
		"movq $0, " RAWPMU_AT_(RAWPMU_LIMITS_, "%[region]") "\n"
		"movq $0, " RAWPMU_AT_(RAWPMU_LIMITS_ + 8, "%[region]") "\n"
	RAWPMU_LABEL_(done)
		: : [region] "r"(region), [time] "er"(unix_ns) : "cc");
}

/* clang-format on */

#ifndef RAWPMU_SYMBOLS_
RAWPMU_INLINE_ void rawpmu_set(struct rawpmu_region *region, unsigned int index, int64_t value)
{
	rawpmu_set_(region, index, value);
}

RAWPMU_INLINE_ void rawpmu_arrived(struct rawpmu_region *region, int64_t unix_ns)
{
	rawpmu_arrived_(region, unix_ns);
}
#endif

#endif
