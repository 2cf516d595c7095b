// SPDX-License-Identifier: GPL-2.0
/* A writer at full speed on a small ring, and a reader that cannot keep up. */
#include "tests/support/harness.h"
#include "analysis/live/live.h"
#include "probe/recorder/region.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { PASSES = 2000000, STAGES = 8 };

static struct rawpmu *pmu;

static struct rawpmu_region *open_region(unsigned int one_in)
{
	struct rawpmu_region_opts opts = { .size = sizeof(opts),
					   .ring_bytes = RING_LEAST_BYTES,
					   .one_in = one_in };

	pmu = rawpmu_open(
		"", &(struct rawpmu_opts){ .size = sizeof(struct rawpmu_opts), .backend = "time" },
		NULL);
	return rawpmu_region_with(pmu, "ring", "a,b,c,d,e,f,g,h", &opts, NULL);
}

static void pass(struct rawpmu_region *region, uint64_t tag)
{
	rawpmu_enter(region);
	for (int i = 1; i < STAGES; i++)
		rawpmu_mark(region);
	rawpmu_leave(region, tag);
}

/* Parts of two passes would have the wrong tag, or times out of order. */
static bool is_whole(const struct record *record, const struct record_layout *layout,
		     uint64_t sequence)
{
	int64_t ticks = 0, whole = (int64_t)(record->tsc[1] - record->tsc[0]);

	for (unsigned int stage = 0; stage < STAGES; stage++)
		ticks += record_difference(record, layout, stage, stage + 1, 0);
	/* A pass that the host held up for seconds is too long for its stages' 32 bits. */
	return record->tag == sequence && (ticks == whole || whole > UINT32_MAX);
}

struct reader {
	const struct region *region;
	pthread_t thread;
	uint64_t read, dropped, torn;
};

static void *read_passes(void *data)
{
	struct reader *r = data;
	const struct ring *ring = r->region->file.ring;
	uint64_t buffer[RING_LEAST_BYTES / 8];

	for (uint64_t next = 0, rounds = 0; next < PASSES;) {
		size_t count = ring_copy(ring, (const char *)ring + ring->data_offset,
					 ring->capacity, ring->record_bytes, &next, &r->dropped,
					 buffer, rounds++ % 2 ? 3 : SIZE_MAX);

		for (size_t i = 0; i < count; i++)
			r->torn += !is_whole((void *)((char *)buffer + i * ring->record_bytes),
					     &r->region->layout, next - count + i);
		r->read += count;
		/* Long enough to be lapped, so that it reads just where the writer is. */
		if (rounds % 4 == 0)
			usleep(100);
	}
	return NULL;
}

TEST(slow_readers_count_their_drops_and_see_no_torn_record)
{
	struct rawpmu_region *region = open_region(0);
	struct reader readers[2] = { { .region = region->region }, { .region = region->region } };

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&readers[i].thread, NULL, read_passes, &readers[i]));
	for (uint64_t tag = 0; tag < PASSES; tag++)
		pass(region, tag);
	for (const struct reader *r = readers; r < readers + 2; r++) {
		pthread_join(r->thread, NULL);
		EXPECT_EQ(0U, r->torn);
		EXPECT_EQ((uint64_t)PASSES, r->read + r->dropped);
		EXPECT_GT(r->dropped, 0U);
		EXPECT_GT(r->read, 0U);
	}
	rawpmu_close(pmu);
}

static void *borrow_handles(void *region)
{
	struct rawpmu_span span;

	for (uint64_t tag = 0; tag < 10; tag++)
		pass(region, tag);
	rawpmu_begin(pmu, &span);
	rawpmu_end(pmu, &span);
	return (void *)(uintptr_t)rawpmu_flags(pmu, &span);
}

TEST(another_threads_passes_are_counted_as_dropped_and_its_spans_are_invalid)
{
	struct rawpmu_region *region = open_region(0);
	struct live live = { .pid = getpid(), .with_dead = true }; /* its own lock is invisible */
	struct capture_writer writer;
	pthread_t thread;
	void *flags;

	writer_start(&writer, memfd_create("capture", 0));
	ASSERT_EQ(1U, live_scan(&live));
	ASSERT_EQ(0, pthread_create(&thread, NULL, borrow_handles, region));
	pthread_join(thread, &flags);
	pass(region, 0);
	live_drain(&live, &writer);
	EXPECT_EQ(RAWPMU_INVALID, (uintptr_t)flags);
	EXPECT_EQ(1U, writer.passes);
	EXPECT_EQ(10U, writer.dropped);
	EXPECT_HAS(live.problem.text, "did not open its session");
	live_close(&live);
	rawpmu_close(pmu);
}

TEST(the_record_that_is_being_overwritten_is_never_read)
{
	uint64_t records[4] = { 4, 5, 2, 3 }, copied[4], next = 0, dropped = 0;
	struct ring ring = { .head = 6 };

	ASSERT_EQ(1U, ring_copy(&ring, (const char *)records, 4, 8, &next, &dropped, copied, 4));
	EXPECT_EQ(3U, copied[0]);
	EXPECT_EQ(3U, dropped);
}

/* A fixed interval of 10 would see all of the slow passes, or none. */
TEST(sampling_is_jittered)
{
	struct rawpmu_region *region = open_region(10);
	unsigned int by_phase[10] = { 0 };

	for (uint64_t tag = 0; tag < 200000; tag++) {
		uint64_t before = region->head;

		pass(region, tag);
		by_phase[tag % 10] += region->head != before;
	}
	for (int phase = 0; phase < 10; phase++)
		EXPECT_LT(abs((int)by_phase[phase] - 2000), 400);
	rawpmu_close(pmu);
}

static bool recording_faults(void)
{
	struct rawpmu_region *region = open_region(0);
	struct rusage before, after;

	pass(region, 0);
	getrusage(RUSAGE_THREAD, &before);
	for (uint64_t tag = 0; tag < 5000; tag++)
		pass(region, tag);
	getrusage(RUSAGE_THREAD, &after);
	rawpmu_close(pmu);
	return !region || before.ru_minflt != after.ru_minflt;
}

/* The host may migrate a page at any time. A fault of ours would come in every new process. */
TEST(recording_takes_no_page_fault)
{
	int status = -1;

	for (int attempt = 0; attempt < 3 && status; attempt++) {
		if (!fork())
			_exit(recording_faults());
		wait(&status);
	}
	EXPECT_EQ(0, status);
}

TEST(bad_arguments)
{
	struct rawpmu_region *region = open_region(0);
	struct rawpmu_error error;
	char name[200] = "";

	EXPECT_EQ(region, rawpmu_region(pmu, " ring\n", "a, b,c,d,e,f,g,\r\nh,"));
	EXPECT_EQ(NULL, rawpmu_region_with(pmu, "ring", "a", NULL, &error));
	EXPECT_HAS(error.text, "with other stages");
	EXPECT_EQ(NULL, rawpmu_region_with(pmu, "other", "a,,b", NULL, &error));
	EXPECT_HAS(error.text, "a stage needs a name");
	EXPECT_EQ(NULL, rawpmu_region_with(pmu, "other", "a,a", NULL, &error));
	EXPECT_HAS(error.text, "two stages");
	for (int i = 0; i <= RAWPMU_MAX_STAGES; i++)
		snprintf(name + strlen(name), 8, "%d,", i);
	EXPECT_EQ(NULL, rawpmu_region_with(pmu, "other", name, NULL, &error));
	EXPECT_HAS(error.text, "the limit is 32");
	memset(name, 'x', sizeof(name) - 1);
	EXPECT_EQ(NULL, rawpmu_region_with(pmu, name, NULL, NULL, &error));
	EXPECT_HAS(error.text, "limit of 127 bytes");
	setenv("RAWPMU_RING_DIR", "/nonexistent", 1);
	EXPECT_EQ(NULL, rawpmu_region(pmu, "other", NULL));
	EXPECT_HAS(rawpmu_notes(pmu), "cannot create a ring in /nonexistent");
	pass(rawpmu_region(NULL, "none", NULL), 0);
	rawpmu_close(pmu);
}

TEST_HARNESS_MAIN
