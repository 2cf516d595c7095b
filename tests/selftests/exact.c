// SPDX-License-Identifier: GPL-2.0
/* Known answers. This file is built with gcc and with clang, and at -O0 too. */
#include "probe/session/called.h"
#include "selftest.h"

#include <sys/syscall.h>

CALLED_PROBE(begin);
CALLED_PROBE(end);

FIXTURE(exact)
{
	struct rawpmu *pmu;
};
FIXTURE_VARIANT(exact)
{
	const char *backend;
	enum rawpmu_fence fence;
};
FIXTURE_VARIANT_ADD(exact, module){ "module", RAWPMU_FENCE_LFENCE };
FIXTURE_VARIANT_ADD(exact, unfenced){ "module", RAWPMU_FENCE_NONE };
FIXTURE_VARIANT_ADD(exact, serialised){ "module", RAWPMU_FENCE_SERIALIZE };
FIXTURE_VARIANT_ADD(exact, perf){ "perf", RAWPMU_FENCE_LFENCE };

static struct rawpmu *open_variant(const FIXTURE_VARIANT(exact) * variant, const char *events,
				   struct rawpmu_error *error)
{
	struct rawpmu_opts opts = { .size = sizeof(opts),
				    .backend = variant->backend,
				    .pin = 1,
				    .cpu = test_cpu(),
				    .fence = variant->fence,
				    .flags = RAWPMU_OPT_ALL_COUNTERS };

	return rawpmu_open(events, &opts, error);
}

FIXTURE_SETUP(exact)
{
	struct rawpmu_error error;

	if (this_cpu()->gp && !has_module() && !getenv("RAWPMU_TEST_CPU"))
		SKIP(return,
			   "it needs every counter: name a CPU with no watchdog in RAWPMU_TEST_CPU");
	self->pmu = open_variant(variant, "cycles,instructions,branches,branch-misses", &error);
	if (!self->pmu && (error.code == ENODEV || error.code == EACCES))
		SKIP(return, "%s", error.text);
	ASSERT_NE(NULL, self->pmu) TH_LOG("%s", error.text);
}

FIXTURE_TEARDOWN(exact)
{
	rawpmu_close(self->pmu);
}

TEST_F(exact, known_code)
{
	struct rawpmu *pmu = self->pmu;

	EXPECT_STREQ(variant->backend, rawpmu_backend(pmu));
	EXPECT_EQ(0, COUNT_OF(pmu, 1, (void)0));
	EXPECT_EQ(0, COUNT_OF(pmu, 2, (void)0));
	EXPECT_EQ(20, COUNT_OF(pmu, 1, NOPS(20)));
	EXPECT_EQ(2001, COUNT_OF(pmu, 1, LOOP(1000)));
	EXPECT_EQ(1000, COUNT_OF(pmu, 2, LOOP(1000)));
	/* The session is fetched from memory here, which must not show. */
	EXPECT_EQ(20, COUNT_OF(self->pmu, 1, NOPS(20)));
}

static __thread struct rawpmu_span thread_local_span;
static struct rawpmu_span global_span;

TEST_F(exact, a_span_may_be_anywhere)
{
	struct rawpmu_span *on_heap = malloc(sizeof(*on_heap));

	EXPECT_EQ(20, COUNT_IN(&global_span, self->pmu, 1, NOPS(20)));
	EXPECT_EQ(20, COUNT_IN(on_heap, self->pmu, 1, NOPS(20)));
#ifdef __OPTIMIZE__
	EXPECT_EQ(20, COUNT_IN(&thread_local_span, self->pmu, 1, NOPS(20)));
#else
	/* The compiler works its address out afresh, in two instructions instead of one. */
	EXPECT_EQ(21, COUNT_IN(&thread_local_span, self->pmu, 1, NOPS(20)));
#endif
	free(on_heap);
}

/* Each number of counters takes its own path through the probes, and every counter gets a turn. */
TEST_F(exact, every_counter)
{
	int room = __builtin_popcount(this_cpu()->gp) + (is_amd() ? -1 : 1) -
		   this_cpu()->tsx_takes_counter3;
	char events[512] = "";

	for (int count = 1; count <= room; count++) {
		struct rawpmu_error error;
		struct rawpmu *pmu;

		rawpmu_close(self->pmu);
		snprintf(events + strlen(events), 16, "instructions,");
		pmu = self->pmu = open_variant(variant, events, &error);
		ASSERT_NE(NULL, pmu) TH_LOG("%s", error.text);
		for (int i = 0; i < count; i++) {
			EXPECT_EQ(201, COUNT_OF(pmu, i, LOOP(100)))
			TH_LOG("event %d of %d", i, count);
		}
		EXPECT_EQ(RAWPMU_NO_COUNT, COUNT_OF(pmu, count, (void)0));
	}
}

TEST_F(exact, raw_values_and_time)
{
	struct rawpmu_span span;
	struct timespec before, after;
	int64_t counts[5], elapsed;

	while (FLAGS_OF(self->pmu, &span, LOOP(1000)))
		;
	EXPECT_EQ(0U, rawpmu_counts(self->pmu, &span, counts, 5));
	for (int i = 0; i < 5; i++)
		EXPECT_EQ(rawpmu_count(self->pmu, &span, i), counts[i]);
	EXPECT_GT(counts[0], 100);
	EXPECT_GT(rawpmu_raw_count(self->pmu, &span, 1), counts[1] + 20);
	EXPECT_GT(rawpmu_raw_ticks(self->pmu, &span), rawpmu_ticks(self->pmu, &span));
	EXPECT_EQ(1000 * counts[1] / counts[0],
		  (int64_t)(1000 * rawpmu_metric(self->pmu, "ipc", counts, NULL) + 1e-9));

	clock_gettime(CLOCK_MONOTONIC_RAW, &before);
	FLAGS_OF(self->pmu, &span, usleep(20000));
	clock_gettime(CLOCK_MONOTONIC_RAW, &after);
	elapsed = (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec;
	EXPECT_GT(rawpmu_ns(self->pmu, &span), 19800000);
	EXPECT_LT(rawpmu_ns(self->pmu, &span), elapsed + elapsed / 100);
}

TEST_F(exact, bare_reads)
{
	int64_t differences[RUNS];

	for (int run = 0; run < RUNS; run++) {
		uint64_t first = rawpmu_read(self->pmu, 1), second, third, fourth;

		LOOP(1000);
		second = rawpmu_read(self->pmu, 1);
		third = rawpmu_read(self->pmu, 1);
		LOOP(2000);
		fourth = rawpmu_read(self->pmu, 1);
		differences[run] = rawpmu_delta(self->pmu, 1, third, fourth) -
				   rawpmu_delta(self->pmu, 1, first, second);
	}
	/* The compiler may put an instruction or two more in one of them. */
	EXPECT_LE(llabs(agreed_value(differences, RUNS) - 2000), 4);
	EXPECT_EQ((uint64_t)RAWPMU_NO_COUNT, rawpmu_read(self->pmu, 4));
}

#ifdef __OPTIMIZE__
TEST_F(exact, exported_symbols_have_their_own_calibration)
{
	struct rawpmu *pmu = self->pmu;
	int64_t counts[RUNS];

	for (int clean = 0; clean < RUNS;) {
		struct rawpmu_span span;

		called_begin(pmu, &span);
		NOPS(20);
		called_end(pmu, &span);
		counts[clean] = rawpmu_count(pmu, &span, 1);
		clean += !rawpmu_flags(pmu, &span);
	}
	EXPECT_EQ(20, agreed_value(counts, RUNS));
}
#endif

#define GETPPID() \
	__asm__ volatile("mov %0, %%eax\nsyscall" : : "i"(SYS_getppid) : "rax", "rcx", "r11")

TEST_F(exact, privilege_levels)
{
	int64_t counts[3];
	struct rawpmu_error error;
	struct rawpmu_span span;

	NEED_ROOT();
	rawpmu_close(self->pmu);
	self->pmu = open_variant(variant, "instructions:u,instructions:k,instructions:uk", &error);
	ASSERT_NE(NULL, self->pmu) TH_LOG("%s", error.text);
	EXPECT_EQ(2, COUNT_OF(self->pmu, 0, GETPPID()));
	/* perf cannot see an interrupt, which would be most of the kernel's count. */
	do {
		FLAGS_OF(self->pmu, &span, GETPPID());
	} while (rawpmu_counts(self->pmu, &span, counts, 3) || counts[1] > 1000 ||
		 counts[2] > 1000);
	EXPECT_GT(counts[1], 20);
	EXPECT_LE(llabs(counts[0] + counts[1] - counts[2]), 2);
}

TEST_HARNESS_MAIN
