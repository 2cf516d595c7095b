// SPDX-License-Identifier: MIT
/*
 * Records an order book's hot path as a region. Usage: tick_to_trade [ORDERS]
 *
 *	rawpmu record -e @tail --cpu 1 -- tick_to_trade && rawpmu explain
 */
#include "order_book.h"

#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>

static struct book book;

int main(int argc, char **argv)
{
	uint64_t orders = argc > 1 ? strtoull(argv[1], NULL, 10) : 50000, seed = 1;
	struct rawpmu_error error;
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, &error);
	struct rawpmu_region *t2t = rawpmu_region(pmu, "tick-to-trade", "decode,match,risk");

	/* The probes of a NULL region do nothing, so the program can go on without one. */
	if (!t2t)
		fprintf(stderr, "not recording: %s\n", pmu ? rawpmu_notes(pmu) : error.text);
	book_init(&book);
	for (uint64_t id = 0; id < orders; id++) {
		volatile uint64_t message = next_message(&seed);
		struct order order;
		uint32_t traded;

		rawpmu_enter(t2t);
		order = decode(message, (uint32_t)id);
		/* Keeps the compiler from putting the decoding off until the next stage. */
		__asm__ volatile("" : "+m"(order));
		rawpmu_mark(t2t);
		traded = match(&book, &order);
		rawpmu_mark(t2t);
		book.sent += within_limits(&book, &order, traded);
		rawpmu_leave(t2t, id);
	}
	rawpmu_close(pmu);
	return 0;
}
