// SPDX-License-Identifier: GPL-2.0
/* Passes that are cancelled, abandoned or overtaken by `rawpmu ctl`, with each kind of probe. */
#include "tests/support/rings.h"
#include "probe/released/region.h"
#include "probe/session/called.h"

#include <signal.h>

CALLED_PROBE(enter);
CALLED_PROBE(leave);

/* The released header has this inline. */
static void released_cancel(struct rawpmu_region *region)
{
	memset(&region->record.path, 0, sizeof(uint32_t));
}

#define PROBES(name, prefix, cancel)                                          \
	static void name##_enter_(struct rawpmu_region *region)               \
	{                                                                     \
		prefix##enter(region);                                        \
	}                                                                     \
	static void name##_leave_(struct rawpmu_region *region, uint64_t tag) \
	{                                                                     \
		prefix##leave(region, tag);                                   \
	}                                                                     \
	static void name##_cancel_(struct rawpmu_region *region)              \
	{                                                                     \
		cancel(region);                                               \
	}                                                                     \
	FIXTURE_VARIANT_ADD(passes, name)                                     \
	{                                                                     \
		name##_enter_, name##_leave_, name##_cancel_                  \
	}

FIXTURE(passes)
{
	struct rawpmu *pmu;
	struct rawpmu_region *region;
};
FIXTURE_VARIANT(passes)
{
	void (*enter)(struct rawpmu_region *region);
	void (*leave)(struct rawpmu_region *region, uint64_t tag);
	void (*cancel)(struct rawpmu_region *region);
};
PROBES(current, rawpmu_, rawpmu_cancel);
PROBES(called, called_, rawpmu_cancel);
PROBES(released, released_, released_cancel);

static void open_region(FIXTURE_DATA(passes) * self)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "time" };
	struct rawpmu_region_opts small = { .size = sizeof(small), .ring_bytes = 1 << 20 };

	self->pmu = rawpmu_open("", &opts, NULL);
	self->region = rawpmu_region_with(self->pmu, "path", NULL, &small, NULL);
}

FIXTURE_SETUP(passes)
{
	open_region(self);
	ASSERT_NE(NULL, self->region);
}

FIXTURE_TEARDOWN(passes)
{
	rawpmu_close(self->pmu);
}

static const struct record *record_at(struct rawpmu_region *region, uint64_t number)
{
	return (const void *)(recorder_of(region)->region->start +
			      number * ring_of(region)->record_bytes);
}

/* These write the settings as `rawpmu ctl` does. */
static void steer(struct rawpmu_region *region, bool on, uint32_t one_in)
{
	struct ring_settings *settings = &ring_of(region)->settings;

	settings->one_in = one_in;
	settings->generation++;
	settings->on = on;
}

static void ask_for_events(struct rawpmu_region *region, const char *events)
{
	struct ring *ring = ring_of(region);

	snprintf(ring->events, sizeof(ring->events), "%s", events);
	ring->settings.request++;
	ring->settings.generation++;
}

#define PASS(region, tag) (variant->enter(region), variant->leave(region, tag))

/* A polling loop. Each burst of ten messages comes after many polls that find nothing. */
TEST_F(passes, polls_that_find_nothing_do_not_use_up_the_sampling)
{
	for (int cancels = 0; cancels < 2; cancels++) {
		uint64_t first = ring_of(self->region)->head, by_place[10] = { 0 };

		steer(self->region, true, 20);
		recorder_of(self->region)->region->random = 1; /* in place of a seed from the TSC */
		for (int burst = 0; burst < 2000; burst++) {
			for (int poll = 0; poll < 60; poll++) {
				variant->enter(self->region);
				if (cancels)
					variant->cancel(self->region);
			}
			for (int place = 0; place < 10; place++)
				PASS(self->region, place);
		}
		for (uint64_t i = first; i < ring_of(self->region)->head; i++)
			by_place[record_at(self->region, i)->tag]++;
		for (int place = 0; place < 10; place++) {
			EXPECT_GT(by_place[place], 70U);
			EXPECT_LT(by_place[place], 130U);
		}
	}
	EXPECT_EQ(0U, ring_of(self->region)->unrecorded.unmatched);
}

TEST_F(passes, overlapping_passes_are_counted)
{
	const struct ring *ring = ring_of(self->region);

	for (int pair = 0; pair < 5; pair++) {
		variant->enter(self->region);
		variant->enter(self->region);
		variant->leave(self->region, 1);
		variant->leave(self->region, 2);
	}
	EXPECT_EQ(5U, ring->head);
	EXPECT_EQ(5U, ring->unrecorded.unmatched);
	/* The released enter never calls the library. */
	EXPECT_EQ(variant->enter == released_enter_ ? 0U : 5U, ring->unrecorded.abandoned);
}

TEST_F(passes, a_cancelled_pass_is_not_counted)
{
	const struct ring *ring = ring_of(self->region);

	variant->enter(self->region);
	variant->cancel(self->region);
	variant->leave(self->region, 1);
	PASS(self->region, 2);
	EXPECT_EQ(1U, ring->head);
	EXPECT_EQ(0U, ring->unrecorded.abandoned + ring->unrecorded.unmatched);
}

TEST_F(passes, a_pass_that_was_open_when_recording_stopped_is_never_recorded)
{
	for (int passes_while_off = 0; passes_while_off < 3; passes_while_off++) {
		uint64_t head = ring_of(self->region)->head;

		variant->enter(self->region);
		steer(self->region, false, 0);
		for (int i = 0; i < passes_while_off; i++)
			PASS(self->region, 1);
		variant->enter(self->region);
		steer(self->region, true, 0);
		variant->leave(self->region, 2);
		EXPECT_EQ(head, ring_of(self->region)->head);
		PASS(self->region, 3);
		EXPECT_EQ(head + 1, ring_of(self->region)->head);
	}
}

TEST_F(passes, the_region_of_a_closed_session_records_into_no_other)
{
	struct rawpmu_region *old = self->region;

	variant->enter(old);
	rawpmu_close(self->pmu);
	open_region(self);
	variant->leave(old, 1);
	PASS(old, 2);
	PASS(self->region, 3);
	ASSERT_EQ(1U, ring_of(self->region)->head);
	EXPECT_EQ(3U, record_at(self->region, 0)->tag);
}

static const FIXTURE_VARIANT(passes) * handlers_probes;
static struct rawpmu_region *handlers_region;

static void pass_in_handler(int signal)
{
	handlers_probes->enter(handlers_region);
	handlers_probes->leave(handlers_region, signal);
}

/* A change allocates memory, and the handler may have interrupted malloc(). */
TEST_F(passes, the_events_never_change_in_a_signal_handler)
{
	handlers_probes = variant;
	handlers_region = self->region;
	signal(SIGUSR1, pass_in_handler);
	ask_for_events(self->region, "branches");
	raise(SIGUSR1);
	EXPECT_EQ(1U, ring_of(self->region)->head);
	EXPECT_EQ(0U, rawpmu_event_count(self->pmu));
	PASS(self->region, 1);
	EXPECT_STREQ("branches", rawpmu_event_name(self->pmu, 0));

	ask_for_events(self->region, "cycles");
	for (int i = 0; i < 1000 && !ring_of(self->region)->answered; i++)
		raise(SIGUSR1);
	EXPECT_HAS(ring_of(self->region)->answer.text, "signal handler");
	EXPECT_STREQ("branches", rawpmu_event_name(self->pmu, 0));
}

TEST_HARNESS_MAIN
