// SPDX-License-Identifier: GPL-2.0
/* Percentiles and explanations, on captures that are made up. */
#include "tests/support/harness.h"
#include "tests/support/synthetic.h"
#include "analysis/explain/explain.h"
#include "common/support/histogram.h"
#include "common/support/array.h"
#include "common/support/median.h"

static struct rawpmu_error error;

TEST(buckets_cover_every_value_in_order)
{
	uint64_t random = 1;

	for (int i = 0; i < 200000; i++) {
		int64_t value = i < 2 ? (i ? INT64_MAX - 1 : INT64_MIN) :
					(int64_t)next_random(&random) >> i % 64;
		size_t index = bucket_of(value, SUMMARY_BITS);
		struct bucket bucket = bucket_at(index, SUMMARY_BITS);

		ASSERT_LT(index, bucket_count(SUMMARY_BITS));
		ASSERT_EQ(0U, ((uint64_t)value - (uint64_t)bucket.least) >> bucket.shift);
		ASSERT_LE(bucket_of(value + 1, SUMMARY_BITS) - index, 1U);
	}
}

static struct summary summary_of(struct __test_metadata *_metadata, const struct capture *capture,
				 const struct summary_request *request)
{
	struct selection all = select_all(capture, capture->regions);
	struct summary summary;

	all.threads = 3;
	ASSERT_EQ(0, summarise(&all, request, &summary, &error));
	return summary;
}

TEST(percentiles_are_exact_at_every_scale)
{
	struct summary_request request = { { 0, PERCENTILE(50), PERCENTILE(99.9), PERCENTILE(100) },
					   .percentile_count = 4 };
	static int64_t times[10000];
	uint64_t random = 2;

	for (int bits = 1; bits < 50; bits += 4) {
		size_t count = bits == 5 ? 1 : bits == 9 ? 1001 : ARRAY_SIZE(times);
		struct synthetic *s = synthetic_start(-1);
		struct capture capture;
		struct summary summary;

		synthetic_stream(s, 0, 0, "");
		for (size_t i = 0; i < count; i++) {
			times[i] = (int64_t)(next_random(&random) >> (64 - bits));
			synthetic_pass(s, (uint64_t *)&times[i], 0);
		}
		capture = synthetic_finish(s);
		summary = summary_of(_metadata, &capture, &request);
		median(times, count);
		EXPECT_EQ(times[0], summary.series->percentiles[0]);
		EXPECT_EQ(times[(count + 1) / 2 - 1], summary.series->percentiles[1]);
		EXPECT_EQ(times[(count * 999 + 999) / 1000 - 1], summary.series->percentiles[2]);
		EXPECT_EQ(times[count - 1], summary.series->percentiles[3]);
		summary_free(&summary);
		capture_close(&capture);
	}
}

/* Each stage's values run from @least up, in a shuffled order. */
static void check_series(struct __test_metadata *_metadata, int64_t least, int64_t passes)
{
	struct summary_request request = { .percentiles = { PERCENTILE(50), PERCENTILE(99.9) },
					   .percentile_count = 2 };
	struct synthetic *s = synthetic_start(-1);
	struct capture capture;
	struct summary summary;

	synthetic_stream(s, 0, 3, "@default");
	for (int64_t pass = 0; pass < passes; pass++) {
		uint64_t values[15];

		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			values[i] = least + pass * 7919 % passes;
		synthetic_pass(s, values, 0);
	}
	capture = synthetic_finish(s);
	summary = summary_of(_metadata, &capture, &request);
	for (size_t i = 0; i < 20; i++) {
		const struct series *series = &summary.series[i];
		int64_t stages = i < 5 ? 3 : 1;

		EXPECT_EQ(passes, (int64_t)series->count);
		EXPECT_EQ(stages * least, series->min);
		EXPECT_EQ(stages * (least + passes - 1), series->max);
		EXPECT_EQ(stages * (2 * least + passes - 1) * passes / 2, (int64_t)series->sum);
		EXPECT_EQ(stages * (least + passes / 2 - 1), series->percentiles[0]);
		EXPECT_EQ(stages * (least + passes * 999 / 1000 - 1), series->percentiles[1]);
	}
	summary_free(&summary);
	capture_close(&capture);
}

TEST(small_and_large_values_make_one_series)
{
	check_series(_metadata, 0, 10000);
}

TEST(percentiles_are_exact_with_more_large_values_than_are_kept)
{
	int64_t passes = (MOST_KEPT_VALUES / 20 / 1000 + 10) * 1000L;

	check_series(_metadata, 5000, passes);
	/* Values this large need a third reading of the capture. */
	check_series(_metadata, 1 << 24, passes);
}

enum {
	NS,
	CYCLES,
	REFERENCE,
	INSTRUCTIONS,
	L1D,
	LLC,
	L1I,
	TLB,
	BRANCH,
	HITM,
	REMOTE,
	KERNEL,
	WIDTH
};

#define EVENTS                                                                                     \
	"cycles,ref-cycles,instructions,L1-dcache-load-misses,cache-misses,L1-icache-load-misses," \
	"dTLB-load-misses,"                                                                        \
	"branch-misses,mem_load_l3_hit_retired.xsnp_hitm,mem_load_l3_miss_retired.remote_dram,"    \
	"cycles:k"

/* One pass in 200 has @extra in its second stage. Every value of every pass has noise. */
static const char *explain_planted(const uint64_t extra[WIDTH], uint64_t disturbance)
{
	static struct explanation e;
	static char text[64];
	struct synthetic *s = synthetic_start(-1);
	struct capture capture;
	struct selection all;
	uint64_t random = 3;
	size_t named = 0;

	synthetic_stream(s, 0, 3, EVENTS);
	for (int pass = 0; pass < 30000; pass++) {
		uint64_t values[3][WIDTH];

		for (int i = 0; i < 3 * WIDTH; i++) {
			int q = i % WIDTH;

			values[i / WIDTH][q] = (q <= INSTRUCTIONS ?
							300 + next_random(&random) % 12 :
							q != KERNEL && uniform(&random) < 0.05) +
					       (i / WIDTH == 1 && pass % 200 == 0 ? extra[q] : 0);
		}
		synthetic_pass(s, values[0], pass % 200 ? 0 : disturbance);
	}
	capture = synthetic_finish(s);
	all = select_all(&capture, capture.regions);
	if (explain_tail(&all, 0, &e, &error))
		return error.text;
	for_each_item(finding, e.why.findings.list, e.why.findings.count)
		named += finding == e.why.findings.list || finding->cause != CAUSE_UNEXPLAINED;
	snprintf(text, sizeof(text), "%s %u of %zu",
		 named ? cause_name(e.why.findings.list->cause) : "nothing",
		 e.why.findings.list->row, named);
	explanation_free(&e);
	capture_close(&capture);
	return text;
}

#define SLOWER [NS] = 2000, [CYCLES] = 2000, [REFERENCE] = 2000
#define PLANT(...) explain_planted((const uint64_t[WIDTH]){ __VA_ARGS__ }, 0)

TEST(each_cause_is_told_from_what_comes_with_it)
{
	EXPECT_STREQ("instructions 2 of 1",
		     PLANT(SLOWER, [INSTRUCTIONS] = 5000, [BRANCH] = 1, [L1I] = 1));
	EXPECT_STREQ("data-misses 2 of 1",
		     PLANT(SLOWER, [L1D] = 10, [LLC] = 10, [TLB] = 5, [INSTRUCTIONS] = 40));
	EXPECT_STREQ("instruction-misses 2 of 1",
		     PLANT(SLOWER, [L1I] = 12, [LLC] = 12, [INSTRUCTIONS] = 50));
	EXPECT_STREQ("tlb-misses 2 of 1", PLANT(SLOWER, [TLB] = 40));
	EXPECT_STREQ("mispredictions 2 of 1", PLANT(SLOWER, [BRANCH] = 100, [INSTRUCTIONS] = 200));
	EXPECT_STREQ("coherence 2 of 1", PLANT(SLOWER, [HITM] = 10, [L1D] = 10));
	EXPECT_STREQ("remote-memory 2 of 1", PLANT(SLOWER, [REMOTE] = 6, [L1D] = 6, [LLC] = 6));
	EXPECT_STREQ("kernel 2 of 1", PLANT([NS] = 2000, [KERNEL] = 1900, [INSTRUCTIONS] = 20));
	EXPECT_STREQ("frequency 2 of 1", PLANT([NS] = 600, [REFERENCE] = 600));
}

TEST(a_flag_accounts_for_the_time_in_the_kernel)
{
	const uint64_t extra[WIDTH] = {
		[NS] = 2000, [CYCLES] = 100, [REFERENCE] = 100, [KERNEL] = 1900, [L1D] = 5
	};

	EXPECT_STREQ("interrupts 2 of 1", explain_planted(extra, RAWPMU_WORD_INTERRUPT));
	EXPECT_STREQ("page-faults 2 of 1", explain_planted(extra, RAWPMU_WORD_FAULT));
	EXPECT_STREQ("preemption 2 of 1",
		     explain_planted(extra, RAWPMU_WORD_SWITCH + RAWPMU_WORD_INTERRUPT));
}

TEST(nothing_is_blamed_without_evidence)
{
	EXPECT_STREQ("nothing 0 of 0", PLANT(0));
	EXPECT_STREQ("unexplained 2 of 1", PLANT(SLOWER));
	/* One miss cannot have cost 20 microseconds. */
	EXPECT_STREQ("unexplained 2 of 1",
		     PLANT([NS] = 20000, [CYCLES] = 20000, [REFERENCE] = 20000, [L1D] = 1));
}

static void keep_last(const struct pass *pass, void *last)
{
	*(struct pass *)last = *pass;
}

TEST(a_pass_too_long_for_32_bits_keeps_only_its_time)
{
	static struct pass last;
	struct synthetic *s = synthetic_start(-1);
	struct capture capture;
	struct selection all;

	synthetic_stream(s, 0, 2, "cycles");
	synthetic_pass(s, (uint64_t[]){ 100, 100, BIT(33), BIT(33) }, 0);
	capture = synthetic_finish(s);
	all = select_all(&capture, capture.regions);
	ASSERT_EQ(0, each_pass(&all, keep_last, &last, &error));
	EXPECT_EQ(RAWPMU_TOO_LONG, last.flags);
	EXPECT_EQ((int64_t)BIT(33) + 100, last.values[0]);
	for (int i = 1; i < 6; i++)
		EXPECT_EQ(RAWPMU_NO_COUNT, last.values[i]);
	capture_close(&capture);
}

TEST_HARNESS_MAIN
