// SPDX-License-Identifier: GPL-2.0
/* The string buffer, and what it does when memory runs out. */
#include "tests/support/harness.h"
#include "common/support/buffer.h"
#include "common/support/suggest.h"

#include <sys/resource.h>

/* Too large for the free memory that an allocator keeps. */
enum { LARGE = 8 << 20 };

/* Makes AddressSanitizer's allocator return NULL, as libc's does, in place of aborting. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
	return "allocator_may_return_null=1";
}

/* Calls @add with a large text, while the process may map no more memory. */
static void add_without_memory(void (*add)(struct buffer *, const char *, ...),
			       struct buffer *buffer)
{
	struct rlimit limit;

	getrlimit(RLIMIT_AS, &limit);
	setrlimit(RLIMIT_AS, &(struct rlimit){ 0, limit.rlim_max });
	add(buffer, "%*s", LARGE, "");
	setrlimit(RLIMIT_AS, &limit);
}

TEST(an_empty_buffer_is_an_empty_string)
{
	SCOPED_BUFFER(buffer);
	char *text;

	EXPECT_STREQ("", buffer_text(&buffer));
	text = buffer_take(&buffer);
	ASSERT_NE(NULL, text);
	EXPECT_STREQ("", text);
	free(text);
}

TEST(text_is_whole_at_every_length)
{
	static char expected[5000];
	SCOPED_BUFFER(buffer);

	for (size_t i = 0; i < sizeof(expected) - 1; i++) {
		expected[i] = (char)('a' + i % 26);
		buffer_add(&buffer, "%c", expected[i]);
		ASSERT_EQ(i + 1, buffer.length);
		ASSERT_STREQ(expected, buffer_text(&buffer));
	}
	buffer_add(&buffer, "%*s", LARGE, "end");
	EXPECT_STREQ("end", buffer_text(&buffer) + strlen(expected) + LARGE - 3);
}

TEST(taking_the_text_leaves_the_buffer_ready_for_more)
{
	SCOPED_BUFFER(buffer);
	char *text;

	buffer_add(&buffer, "first");
	text = buffer_take(&buffer);
	buffer_add(&buffer, "second");
	EXPECT_STREQ("first", text);
	EXPECT_STREQ("second", buffer_text(&buffer));
	free(text);
}

TEST(notes_are_printable_lines_that_do_not_repeat)
{
	SCOPED_BUFFER(notes);

	buffer_add_note(&notes, "region '%s'", "a\033[2J\nb");
	buffer_add_note(&notes, "another");
	buffer_add_note(&notes, "region '%s'", "a\033[2J\nb");
	buffer_add_note(&notes, "%s", "");
	EXPECT_STREQ("region 'a?[2J?b'\nanother\n", buffer_text(&notes));
}

TEST(items_and_suggestions)
{
	struct suggestions suggestions = { .typed = "plna" };
	SCOPED_BUFFER(buffer);

	buffer_add_item(&buffer, "a");
	buffer_add_item(&buffer, "b");
	suggest(&suggestions, "record");
	EXPECT_FALSE(buffer_add_suggestions(&buffer, &suggestions));
	suggest(&suggestions, "plan");
	suggest(&suggestions, "pln");
	EXPECT_TRUE(buffer_add_suggestions(&buffer, &suggestions));
	EXPECT_STREQ("a, b; did you mean pln or plan?", buffer_text(&buffer));
}

TEST(ranges)
{
	static const struct {
		uint64_t mask;
		const char *text;
	} cases[] = {
		{ 0, "" },
		{ 0x1, "0" },
		{ 0x4f, "0-3,6" },
		{ 0x6d, "0,2-3,5-6" },
		{ BIT(63) | BIT(1), "1,63" },
		{ UINT64_MAX, "0-63" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED_BUFFER(buffer);

		buffer_add_ranges(&buffer, cases[i].mask);
		EXPECT_STREQ(cases[i].text, buffer_text(&buffer));
	}
}

TEST(part_of_a_text_never_passes_for_the_whole)
{
	for (int as_note = 0; as_note <= 1; as_note++) {
		SCOPED_BUFFER(buffer);

		buffer_add(&buffer, "before");
		add_without_memory(as_note ? buffer_add_note : buffer_add, &buffer);
		buffer_add(&buffer, "after");
		EXPECT_TRUE(buffer.failed);
		EXPECT_STREQ("(this text was lost: out of memory)", buffer_text(&buffer));
		EXPECT_EQ(NULL, buffer_take(&buffer));
		buffer_add(&buffer, "afresh");
		EXPECT_STREQ("afresh", buffer_text(&buffer));
	}
}

TEST_HARNESS_MAIN
