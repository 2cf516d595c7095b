// SPDX-License-Identifier: GPL-2.0
/* Values, arrival times and sampling by tag, from the probes to the reader. */
#include "tests/support/rings.h"
#include "analysis/capture/passes.h"
#include "analysis/live/drain.h"

#include <sys/mman.h>

#define UNKNOWN RAWPMU_NO_COUNT

enum { MOST_SEEN = 4096 };

static struct rawpmu *pmu;
static struct seen {
	uint64_t tag;
	int64_t values[RAWPMU_MAX_VALUES], arrival;
	bool invalid;
} seen[MOST_SEEN];
static size_t seen_count;

static struct rawpmu_region *open_region(const char *name, struct rawpmu_region_opts opts,
					 enum rawpmu_fence fence)
{
	struct rawpmu_opts session = { .size = sizeof(session), .backend = "time", .fence = fence };

	opts.size = sizeof(opts);
	opts.ring_bytes = 1 << 20;
	pmu = pmu ? pmu : rawpmu_open("", &session, NULL);
	return rawpmu_region_with(pmu, name, "one,two", &opts, NULL);
}

static void note_pass(const struct pass *pass, void *unused)
{
	struct seen *one = &seen[seen_count++ % MOST_SEEN];

	*one = (struct seen){ pass->tag, .arrival = pass_arrival(pass),
			      .invalid = pass->flags & RAWPMU_INVALID };
	memcpy(one->values, pass->attached, sizeof(one->values));
}

/* Fills in seen[] with the passes that the region's ring holds. */
static void read_region(const char *name)
{
	struct live live = { .pid = getpid(), .with_backlog = true };
	struct capture_writer writer;
	struct rawpmu_error error;
	struct capture capture;

	writer_start(&writer, memfd_create("capture", 0));
	live_scan(&live);
	live_drain(&live, &writer);
	live_close(&live);
	seen_count = 0;
	if (capture_open(&capture, writer.fd, "rings", &error))
		abort();
	for (size_t i = 0; i < capture.region_count; i++) {
		struct selection all = select_all(&capture, &capture.regions[i]);

		if (region_is_wanted(all.region, name) && each_pass(&all, note_pass, NULL, &error))
			abort();
	}
	capture_close(&capture);
}

static void end_pass(struct rawpmu_region *region, uint64_t tag)
{
	rawpmu_mark(region);
	rawpmu_leave(region, tag);
}

static int64_t unix_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

FIXTURE(values){};
FIXTURE_VARIANT(values)
{
	enum rawpmu_fence fence;
};
FIXTURE_VARIANT_ADD(values, fenced){ RAWPMU_FENCE_LFENCE };
FIXTURE_VARIANT_ADD(values, unfenced){ RAWPMU_FENCE_NONE };
FIXTURE_SETUP(values)
{
}
FIXTURE_TEARDOWN(values)
{
	rawpmu_close(pmu);
}

TEST_F(values, a_pass_has_only_what_it_was_given_itself)
{
	struct rawpmu_region *region = open_region(
		"r", (struct rawpmu_region_opts){ .values = " a, b ,c" }, variant->fence);
	void (*volatile called_set)(struct rawpmu_region *, unsigned int, int64_t) = rawpmu_set;
	int64_t now = unix_ns();

	rawpmu_enter(region);
	for (unsigned int index = 0; index < 100; index++)
		rawpmu_set(region, index, INT64_MAX - index);
	rawpmu_arrived(region, now);
	end_pass(region, 0);

	rawpmu_set(region, 0, 1);
	rawpmu_arrived(region, now);
	for (int cancelled = 0; cancelled < 2; cancelled++) {
		rawpmu_enter(region);
		rawpmu_set(region, 1, 2);
		rawpmu_arrived(region, now);
		if (cancelled)
			rawpmu_cancel(region);
	}
	rawpmu_enter(region);
	called_set(region, 2, -5);
	end_pass(region, 1);
	rawpmu_set(NULL, 0, 1);
	rawpmu_arrived(NULL, 1);

	read_region("r");
	ASSERT_EQ(2U, seen_count);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(INT64_MAX - i, seen[0].values[i]);
		EXPECT_EQ(i == 2 ? -5 : UNKNOWN, seen[1].values[i]);
	}
	EXPECT_EQ(now, seen[0].arrival);
	EXPECT_EQ(UNKNOWN, seen[1].arrival);
	EXPECT_FALSE(seen[0].invalid || seen[1].invalid);
}

TEST_F(values, a_pass_that_was_not_sampled_leaves_nothing_behind)
{
	struct rawpmu_region *region = open_region(
		"r", (struct rawpmu_region_opts){ .one_in = 3, .values = "odd" }, variant->fence);

	for (uint64_t tag = 0; tag < 600; tag++) {
		rawpmu_enter(region);
		if (tag % 2) {
			rawpmu_set(region, 0, (int64_t)tag);
			rawpmu_arrived(region, 1700000000000000000 + (int64_t)tag);
		}
		end_pass(region, tag);
	}
	read_region("r");
	EXPECT_GT(seen_count, 100U);
	for (const struct seen *one = seen; one < seen + seen_count; one++) {
		EXPECT_EQ(one->tag % 2 ? (int64_t)one->tag : UNKNOWN, one->values[0]);
		EXPECT_EQ(one->tag % 2 == 0, one->arrival == UNKNOWN);
	}
}

TEST(any_region_takes_arrivals_in_records_of_the_same_size)
{
	struct rawpmu_region *region = open_region("r", (struct rawpmu_region_opts){ 0 }, 0);
	uint64_t passes = 2 * ring_of(region)->capacity;
	int64_t now = unix_ns();

	EXPECT_EQ(56U, ring_of(region)->record_bytes);
	for (uint64_t tag = 0; tag < passes; tag++) {
		rawpmu_enter(region);
		if (tag % 3 == 0)
			rawpmu_arrived(region, now - (int64_t)tag * 1000003);
		if (tag % 5)
			rawpmu_mark(region);
		rawpmu_leave(region, tag);
	}
	read_region("r");
	ASSERT_GT(seen_count, (size_t)MOST_SEEN);
	for (const struct seen *one = seen; one < seen + MOST_SEEN; one++) {
		EXPECT_EQ(one->tag % 5 == 0, one->invalid);
		EXPECT_EQ(one->tag % 3 || one->invalid ? UNKNOWN :
							 now - (int64_t)one->tag * 1000003,
			  one->arrival);
	}
	rawpmu_close(pmu);
}

TEST(sampling_by_tag_keeps_the_same_tags_and_a_sparser_one_some_of_those)
{
	struct rawpmu_region_opts opts = { .flags = RAWPMU_REGION_SAMPLE_BY_TAG, .one_in = 10 };
	struct rawpmu_region *first = open_region("first", opts, 0),
			     *second = open_region("second", opts, 0), *sparse;
	uint8_t kept[4000] = { 0 };
	unsigned int counts[8] = { 0 };

	opts.one_in = 25;
	sparse = open_region("sparse", opts, 0);
	for (uint64_t i = 0; i < ARRAY_SIZE(kept); i++) {
		rawpmu_enter(first);
		end_pass(first, i << 10);
		rawpmu_enter(second);
		end_pass(second, (ARRAY_SIZE(kept) - 1 - i) << 10);
		rawpmu_enter(sparse);
		end_pass(sparse, i << 10);
	}
	for (int i = 0; i < 3; i++) {
		read_region((const char *[]){ "first", "second", "sparse" }[i]);
		for (const struct seen *one = seen; one < seen + seen_count; one++)
			kept[one->tag >> 10] |= 1 << i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		counts[kept[i]]++;
	/* Other releases must keep the same tags, so these numbers may never change. */
	EXPECT_EQ(240U, counts[3]);
	EXPECT_EQ(197U, counts[7]);
	EXPECT_EQ(ARRAY_SIZE(kept), counts[0] + counts[3] + counts[7]);
	rawpmu_close(pmu);
}

TEST(bad_names_of_values_are_refused)
{
	static const char *const cases[][2] = { { "a,b,c,d,e", "too many values: the limit is 4" },
						{ "a,b,a", "two values are named 'a'" },
						{ "a,,b", "a value needs a name" },
						{ "other", "exists already, with other values" } };
	struct rawpmu_region *region =
		open_region("r", (struct rawpmu_region_opts){ .values = "a" }, 0);
	struct rawpmu_error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct rawpmu_region_opts opts = { .size = sizeof(opts), .values = cases[i][0] };

		EXPECT_EQ(NULL, rawpmu_region_with(pmu, "r", "one,two", &opts, &error));
		EXPECT_HAS(error.text, cases[i][1]);
	}
	EXPECT_EQ(region, rawpmu_region(pmu, "r", "one,two"));
	rawpmu_close(pmu);
}

TEST_HARNESS_MAIN
