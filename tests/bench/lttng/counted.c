// SPDX-License-Identifier: MIT
/* In the lab: the instructions of two LTTng-UST events, each with four counters as its context. */
#include "tests/bench/meter.h"
#include "tests/bench/lttng/events.h"

int main(void)
{
	int fd;
	page_t *meter = open_meter(&fd);

	if (!EVENTS_ARE_ON())
		errx(3, "LTTng is not recording");
	MEASURE("two LTTng-UST events, with counter contexts", rdpmc(meter->index - 1),
		TWO_EVENTS(7));
	close_event(meter, fd);
	print_rows(true);
	return 0;
}
