// SPDX-License-Identifier: GPL-2.0
/* What the lab's model makes of bytes that the kernel is patching as QEMU translates them. */
#include "tests/lab/model/model.h"

#include <kselftest_harness.h>

#define MAY_BE_INT3(bytes) may_be_int3((const uint8_t *)(bytes), sizeof(bytes) - 1)

TEST(an_int3_is_seen_though_its_byte_has_been_replaced)
{
	EXPECT_TRUE(MAY_BE_INT3("\xcc"));
	EXPECT_TRUE(MAY_BE_INT3("\x0f")); /* a five-byte nop */
	EXPECT_TRUE(MAY_BE_INT3("\x66")); /* a two-byte nop */
	EXPECT_TRUE(MAY_BE_INT3("\x2e")); /* a static call that returns 0 */
	EXPECT_TRUE(MAY_BE_INT3("\xe8"));
	EXPECT_TRUE(MAY_BE_INT3("\xe9"));
	EXPECT_TRUE(MAY_BE_INT3("\xeb"));
}

/* The guest would be sent to its last byte. */
TEST(a_longer_instruction_is_no_int3_though_one_has_been_written_over_it)
{
	EXPECT_FALSE(MAY_BE_INT3("\xcc\x1f\x44\x00\x00"));
	EXPECT_FALSE(MAY_BE_INT3("\xcc\x90"));
}

/* It would be translated again for ever. */
TEST(a_whole_instruction_of_one_byte_is_no_int3)
{
	for (const char *byte = "\x50\x5f\x90\x9c\xc3\xc9\xd6\xf4\xfa\xfb"; *byte; byte++)
		EXPECT_FALSE(may_be_int3((const uint8_t *)byte, 1));
}

TEST_HARNESS_MAIN
