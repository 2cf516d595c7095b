// SPDX-License-Identifier: GPL-2.0
/*
 * Steps through a pass, and after each of its instructions in turn lets another pass in: a signal
 * handler's, or another thread's. Each place is tried at every slot of a small ring.
 */
#include "probe/recorder/region.h"
#include "probe/released/region.h"
#include "probe/session/called.h"
#include "tests/support/trace.h"
#include "selftest.h"

#include <pthread.h>
#include <semaphore.h>
#include <x86intrin.h>

CALLED_PROBE(enter);
CALLED_PROBE(mark);
CALLED_PROBE(leave);

enum { SLOTS = 3, STAGE_NOPS = 20, EFLAGS_TRAP = 0x100 };
enum tag { STEPPED, INTRUDER, FILLER, TAGS };

#define PASS(prefix)                                                                     \
	static __attribute__((noinline)) void prefix##pass(struct rawpmu_region *region, \
							   uint64_t tag)                 \
	{                                                                                \
		prefix##enter(region);                                                   \
		NOPS(20);                                                                \
		prefix##mark(region);                                                    \
		prefix##leave(region, tag);                                              \
		__asm__ volatile("");                                                    \
	}
PASS(rawpmu_)
PASS(called_)
PASS(released_)

/* Only the intruder sets the second value, so any other pass that has it has the intruder's. */
static __attribute__((noinline)) void attaching_pass(struct rawpmu_region *region, uint64_t tag)
{
	rawpmu_enter(region);
	rawpmu_mark(region);
	rawpmu_arrived(region, (int64_t)tag);
	rawpmu_set(region, 0, (int64_t)tag);
	if (tag == INTRUDER)
		rawpmu_set(region, 1, INTRUDER);
	rawpmu_leave(region, tag);
	__asm__ volatile("");
}

static struct {
	void (*pass)(struct rawpmu_region *region, uint64_t tag);
	struct rawpmu_region *handle;
	void (*intrude)(void);
	int steps_left; /* before the intruder; below 0 once it has come */
	uint64_t began[TAGS], ended[TAGS]; /* the TSC around the latest pass with each tag */
	bool foreigner_wrote;
	sem_t go, done;
} race;

static void timed_pass(enum tag tag)
{
	race.began[tag] = __rdtsc();
	_mm_lfence();
	race.pass(race.handle, tag);
	_mm_lfence();
	race.ended[tag] = __rdtsc();
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	if (race.steps_left--)
		return;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~EFLAGS_TRAP;
	race.intrude();
}

static void intrude_here(void)
{
	timed_pass(INTRUDER);
}

static void *other_thread(void *unused)
{
	for (;; sem_post(&race.done)) {
		sem_wait(&race.go);
		timed_pass(INTRUDER);
	}
	return NULL;
}

static void intrude_from_another_thread(void)
{
	const char *private = (const char *)recorder_of(race.handle);
	char before[1024];

	memcpy(before, private, sizeof(before));
	sem_post(&race.go);
	sem_wait(&race.done);
	race.foreigner_wrote |= memcmp(before, private, sizeof(before)) != 0;
}

FIXTURE(race)
{
	struct rawpmu *pmu;
	struct region *region;
	struct ring *ring;
	unsigned int exact; /* how many counts were checked against the known answer */
};
FIXTURE_VARIANT(race)
{
	void (*pass)(struct rawpmu_region *region, uint64_t tag);
	const char *backend, *events;
	enum rawpmu_fence fence;
	unsigned int counters_per_pass;
};
#define TWO "instructions,branches"
#define FOUR TWO ",cycles,branch-misses"
FIXTURE_VARIANT_ADD(race, time){ rawpmu_pass, "time", "", 0, 0 };
FIXTURE_VARIANT_ADD(race, time_unfenced){ rawpmu_pass, "time", "", RAWPMU_FENCE_NONE, 0 };
FIXTURE_VARIANT_ADD(race, time_called){ called_pass, "time", "", 0, 0 };
FIXTURE_VARIANT_ADD(race, time_released){ released_pass, "time", "", 0, 0 };
FIXTURE_VARIANT_ADD(race, time_attaching){ attaching_pass, "time", "", 0, 0 };
FIXTURE_VARIANT_ADD(race, module){ rawpmu_pass, "module", FOUR, 0, 0 };
FIXTURE_VARIANT_ADD(race, module_chosen){ rawpmu_pass, "module", FOUR, 0, 2 };
FIXTURE_VARIANT_ADD(race, module_released){ released_pass, "module", TWO, 0, 0 };
FIXTURE_VARIANT_ADD(race, module_two){ rawpmu_pass, "module", TWO, 0, 0 };
FIXTURE_VARIANT_ADD(race, perf){ rawpmu_pass, "perf", TWO, 0, 0 };
FIXTURE_VARIANT_ADD(race, perf_released){ released_pass, "perf", TWO, 0, 0 };
FIXTURE_VARIANT_ADD(race, perf_chosen){ rawpmu_pass, "perf", FOUR, 0, 2 };

FIXTURE_SETUP(race)
{
	struct rawpmu_region_opts small = { .size = sizeof(small),
					    .ring_bytes = RING_LEAST_BYTES,
					    .values = variant->pass == attaching_pass ? "a,b" :
											NULL,
					    .counters_per_pass = variant->counters_per_pass };
	struct rawpmu_opts opts = { .size = sizeof(opts),
				    .backend = variant->backend,
				    .pin = 1,
				    .cpu = *variant->events ? test_cpu() : -1,
				    .fence = variant->fence };
	struct recorder *r;

	if (*variant->events)
		NEED_MODULE();
	self->pmu = rawpmu_open(variant->events, &opts, NULL);
	race.handle = rawpmu_region_with(self->pmu, "race", "a,b", &small, NULL);
	ASSERT_NE(NULL, race.handle);
	race.pass = variant->pass;
	r = recorder_of(race.handle);
	self->region = r->region;
	self->ring = r->region->file.ring;
	/* The ring wraps after a few records, and whatever is written past them shows. */
	self->region->end = self->region->start + (size_t)SLOTS * self->ring->record_bytes;
	self->region->choosing_limit = self->region->attaching_limit = r->limit = r->short_limit =
		NULL;
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
		  NULL);
}

FIXTURE_TEARDOWN(race)
{
	rawpmu_close(self->pmu);
}

/* Only a pass that ran without stepping has a known count. Any other has at least that many. */
static void check_counts(struct __test_metadata *_metadata, FIXTURE_DATA(race) * self,
			 const struct record *record)
{
	const struct record_layout *layout = &self->region->layout;
	const int64_t *costs = self->region->costs.of[record_probe_kind(record)][INTERVAL_FIRST];
	unsigned int q = 0;

	for_each_bit(event, record_events(record, layout)) {
		int64_t first = record_difference(record, layout, 0, 1, ++q),
			second = record_difference(record, layout, 1, 2, q);

		/* Counts that are out of order would wrap round. */
		EXPECT_EQ(first + second, record_difference(record, layout, 0, 2, q));
		if (event > 1)
			continue;
		first -= costs[1 + event] + (event ? 0 : STAGE_NOPS);
		EXPECT_GE(first, 0);
		if (record->tag == STEPPED || !getenv("LAB_CPU"))
			continue;
		EXPECT_EQ(0, first);
		self->exact++;
	}
}

/* They may be unknown only where the intruder can have written. */
static void check_attachments(struct __test_metadata *_metadata, const struct record *record,
			      const int64_t *values)
{
	bool spoiled = *values == RAWPMU_NO_COUNT;

	EXPECT_TRUE(!spoiled || record->tag == STEPPED || race.intrude != intrude_here);
	EXPECT_EQ(spoiled ? RAWPMU_NO_COUNT : (int64_t)record->tag, values[0]);
	EXPECT_EQ(record->tag == INTRUDER ? values[0] : RAWPMU_NO_COUNT, values[1]);
	EXPECT_EQ(values[0], record_arrival(record, 0));
}

static void check_record(struct __test_metadata *_metadata, FIXTURE_DATA(race) * self,
			 uint64_t number)
{
	const struct record *record =
		(const void *)(self->region->start + number % SLOTS * self->ring->record_bytes);
	const struct record_layout *layout = &self->region->layout;
	unsigned int flags = record_flags(record, layout, word_is_perfs(self->region->session));

	ASSERT_LT(record->tag, (uint64_t)TAGS);
	/* The released probes can only flag what another thread may have overwritten. */
	if (flags & RAWPMU_INVALID && race.pass == released_pass && race.intrude != intrude_here)
		return;
	EXPECT_FALSE(flags & RAWPMU_INVALID);
	EXPECT_LE(race.began[record->tag], record->tsc[0]);
	EXPECT_GE(race.ended[record->tag], record->tsc[1]);
	EXPECT_EQ((uint32_t)(record->tsc[1] - record->tsc[0]),
		  (uint32_t)(record_difference(record, layout, 0, 1, 0) +
			     record_difference(record, layout, 1, 2, 0)));
	EXPECT_LE((uint64_t)record_difference(record, layout, 0, 1, 0),
		  record->tsc[1] - record->tsc[0]);
	/* A pass that a handler's pass interrupted must not be kept. */
	if (record->tag == STEPPED && race.steps_left < 0 && race.intrude == intrude_here)
		EXPECT_TRUE(record->tsc[1] <= race.began[INTRUDER] ||
			    record->tsc[0] >= race.ended[INTRUDER]);
	if (layout->values)
		check_attachments(_metadata, record, record_values(record, layout));
	if (!flags)
		check_counts(_metadata, self, record);
}

static uint64_t passes_accounted_for(const struct ring *ring)
{
	return ring->head + ring->unrecorded.foreign + ring->unrecorded.nested +
	       ring->unrecorded.abandoned;
}

/* Returns false once the pass has fewer instructions than @step. */
static bool race_at(struct __test_metadata *_metadata, FIXTURE_DATA(race) * self, int step,
		    unsigned int slot)
{
	const struct ring *ring = self->ring;
	uint64_t head, accounted, unmatched;

	do {
		timed_pass(FILLER);
		check_record(_metadata, self, ring->head - 1);
	} while (ring->head % SLOTS != slot && _metadata->exit_code == KSFT_PASS);
	head = ring->head;
	accounted = passes_accounted_for(ring);
	unmatched = ring->unrecorded.unmatched;
	race.steps_left = step;
	race.began[STEPPED] = __rdtsc();
	TRAP_FLAG("orl $0x100");
	race.pass(race.handle, STEPPED);
	TRAP_FLAG("andl $~0x100");
	race.ended[STEPPED] = __rdtsc();

	for (uint64_t number = head; number < ring->head; number++)
		check_record(_metadata, self, number);
	/* The released enter tells the library nothing, so a replaced pass shows at its leave. */
	accounted = passes_accounted_for(ring) - accounted;
	if (race.pass == released_pass && accounted < 2)
		accounted += ring->unrecorded.unmatched - unmatched;
	EXPECT_EQ(race.steps_left < 0 ? 2U : 1U, accounted);
	EXPECT_EQ(0U, ((const struct record *)self->region->end)->tsc[0]);
	if (_metadata->exit_code == KSFT_PASS)
		return race.steps_left < 0;
	TH_LOG("after instruction %d, at slot %u", step, slot);
	return false;
}

static void race_everywhere(struct __test_metadata *_metadata, FIXTURE_DATA(race) * self)
{
	for (unsigned int slot = 0; slot < SLOTS; slot++) {
		int step = 0;

		while (race_at(_metadata, self, step, slot))
			step++;
		ASSERT_GT(step, 80);
	}
}

TEST_F_TIMEOUT(race, with_a_signal_handler, 600)
{
	race.intrude = intrude_here;
	race_everywhere(_metadata, self);
	EXPECT_GT(self->ring->unrecorded.unmatched, 0U);
	EXPECT_GT(self->ring->unrecorded.nested, 0U);
	EXPECT_TRUE(self->exact || !self->region->layout.counters || !getenv("LAB_CPU"));
}

TEST_F_TIMEOUT(race, with_another_thread, 600)
{
	pthread_t thread;

	sem_init(&race.go, 0, 0);
	sem_init(&race.done, 0, 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, other_thread, NULL));
	race.intrude = intrude_from_another_thread;
	race_everywhere(_metadata, self);
	EXPECT_GT(self->ring->unrecorded.foreign, 0U);
	if (race.pass == released_pass)
		return;
	EXPECT_EQ(race.pass == attaching_pass, race.foreigner_wrote);
	EXPECT_EQ(0U, self->ring->unrecorded.abandoned + self->ring->unrecorded.unmatched);
}

static void let_the_owner_pass(void)
{
	sem_post(&race.go);
	sem_wait(&race.done);
}

/* Ends with one more post than there were passes for the owner. */
static void *step_through_foreign_passes(void *finished)
{
	for (int step = 0; race.steps_left < 0; step++) {
		race.steps_left = step;
		TRAP_FLAG("orl $0x100");
		race.pass(race.handle, STEPPED);
		TRAP_FLAG("andl $~0x100");
	}
	*(bool *)finished = true;
	sem_post(&race.go);
	return NULL;
}

/* The other way round: the owner's whole pass comes between two instructions of the other's. */
TEST_F_TIMEOUT(race, inside_another_threads_probes, 600)
{
	bool finished = false;
	unsigned int passes = 0;
	pthread_t thread;

	sem_init(&race.go, 0, 0);
	sem_init(&race.done, 0, 0);
	race.intrude = let_the_owner_pass;
	race.steps_left = -1;
	ASSERT_EQ(0, pthread_create(&thread, NULL, step_through_foreign_passes, &finished));
	for (; !sem_wait(&race.go) && !finished; sem_post(&race.done)) {
		timed_pass(FILLER);
		ASSERT_EQ(++passes, self->ring->head);
		check_record(_metadata, self, passes - 1);
	}
	pthread_join(thread, NULL);
	EXPECT_GT(passes, 40U);
	EXPECT_GE(self->ring->unrecorded.foreign, passes);
}

TEST_HARNESS_MAIN
