// SPDX-License-Identifier: MIT
/* On this host: a pass beside two LTTng-UST events. Neither's ring has a reader. */
#include "tests/bench/batches.h"
#include "tests/bench/lttng/events.h"

static struct rawpmu_region *region;

BATCH_OF(pass, rawpmu_enter(region); rawpmu_leave(region, at))
BATCH_OF(events, TWO_EVENTS(at))

static struct timed rows[] = {
	{ "two fenced rdtsc, with their stores", fenced_by_hand, { 0 } },
	{ "  a pass that nothing reads", pass, { 0 } },
	{ "  two LTTng-UST events", events, { 0 } },
};

int main(void)
{
	if (!EVENTS_ARE_ON())
		errx(3, "LTTng is not recording");
	region = open_region(open_time(RAWPMU_FENCE_LFENCE), "peer", NULL, 0);
	time_in_turns(rows, sizeof(rows) / sizeof(*rows));
	return 0;
}
