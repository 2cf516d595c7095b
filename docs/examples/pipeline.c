// SPDX-License-Identifier: MIT
/*
 * An order book between a feed and a gateway, on three threads. Usage: pipeline [PACKETS]
 *
 *	rawpmu record -e @tail --cpu feed=1,book=2,gateway=3 -- pipeline
 *	rawpmu explain --flow feed,book,gateway
 *
 * A packet has up to eight messages, and the next comes when they are all done.
 */
#include "order_book.h"

#include <pthread.h>
#include <rawpmu.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum type { NEW_ORDER = 1, CANCEL, MASS_CANCEL, END };
enum { SLOTS = 64, MOST_IN_PACKET = 8, ACCOUNTS_OF_A_FIRM = 128 };

struct message {
	enum type type;
	struct order order;
};

/* For one producer and one consumer. It has room for a packet, so it is never full. */
struct queue {
	_Alignas(64) atomic_uint pushed;
	_Alignas(64) unsigned int popped;
	_Alignas(64) struct message slots[SLOTS];
};

static struct book book;
static struct queue to_book, to_gateway;
static _Alignas(64) atomic_uint sent;
static _Thread_local bool shares_its_cpu;

static void relax(void)
{
	__builtin_ia32_pause();
	if (shares_its_cpu)
		sched_yield();
}

static void push(struct queue *queue, struct message message)
{
	unsigned int pushed = atomic_load_explicit(&queue->pushed, memory_order_relaxed);

	queue->slots[pushed % SLOTS] = message;
	atomic_store_explicit(&queue->pushed, pushed + 1, memory_order_release);
}

static struct message pop(struct queue *queue)
{
	__builtin_ia32_pause();
	while (atomic_load_explicit(&queue->pushed, memory_order_acquire) == queue->popped)
		relax();
	return queue->slots[queue->popped++ % SLOTS];
}

/* Each thread has a session of its own. `record --cpu` knows it by the name that it has by then. */
static struct rawpmu_region *start_thread(const char *name, const char *stages, const char *values)
{
	struct rawpmu_region_opts opts = { .size = sizeof(opts), .values = values };
	struct rawpmu_region *region;
	struct rawpmu_error error;
	struct rawpmu *pmu;
	cpu_set_t cpus;

	pthread_setname_np(pthread_self(), name);
	pmu = rawpmu_open(NULL, NULL, &error);
	region = pmu ? rawpmu_region_with(pmu, name, stages, &opts, &error) : NULL;
	if (!region)
		fprintf(stderr, "not recording %s: %s\n", name, error.text);
	shares_its_cpu = sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1 ||
			 sysconf(_SC_NPROCESSORS_ONLN) < 3;
	return region;
}

/* It visits every account of a firm, and nearly all of those are cold. */
static void cancel_all(uint32_t first)
{
	for (uint32_t i = 0; i < ACCOUNTS_OF_A_FIRM; i++)
		book.accounts[(first + i) % ACCOUNTS].position /= 2;
}

static void *run_book(void *ready)
{
	struct rawpmu_region *region = start_thread("book", "match,risk", NULL);
	struct message message;

	pthread_barrier_wait(ready);
	while ((message = pop(&to_book)).type != END) {
		uint32_t traded = 0;

		rawpmu_enter(region);
		if (message.type == NEW_ORDER)
			traded = match(&book, &message.order);
		else if (message.type == MASS_CANCEL)
			cancel_all(message.order.id * 2654435761U);
		rawpmu_mark(region);
		book.sent += within_limits(&book, &message.order, traded);
		push(&to_gateway, message);
		rawpmu_leave(region, message.order.id);
	}
	push(&to_gateway, message);
	return NULL;
}

static void *run_gateway(void *ready)
{
	struct rawpmu_region *region = start_thread("gateway", NULL, NULL);
	static volatile struct order wire;
	struct message message;

	pthread_barrier_wait(ready);
	while ((message = pop(&to_gateway)).type != END) {
		rawpmu_enter(region);
		wire = message.order;
		rawpmu_leave(region, wire.id);
		atomic_store(&sent, message.order.id + 1);
	}
	return NULL;
}

static enum type type_of(uint64_t bytes)
{
	unsigned int lot = (bytes >> 7) % 500;

	return !lot ? MASS_CANCEL : lot < 150 ? CANCEL : NEW_ORDER;
}

int main(int argc, char **argv)
{
	uint64_t packets = argc > 1 ? strtoull(argv[1], NULL, 10) : 10000, seed = 1;
	struct rawpmu_region *region;
	pthread_barrier_t ready;
	pthread_t threads[2];
	uint32_t id = 0;

	book_init(&book);
	pthread_barrier_init(&ready, NULL, 3);
	if (pthread_create(&threads[0], NULL, run_book, &ready) ||
	    pthread_create(&threads[1], NULL, run_gateway, &ready))
		return 1;
	region = start_thread("feed", NULL, "type,quantity");
	pthread_barrier_wait(&ready);
	while (packets--) {
		for (uint64_t left = 1 + (seed >> 40) % MOST_IN_PACKET; left; left--, id++) {
			volatile uint64_t bytes = next_message(&seed);
			struct message message;

			rawpmu_enter(region);
			message = (struct message){ type_of(bytes), decode(bytes, id) };
			rawpmu_set(region, 0, message.type);
			rawpmu_set(region, 1, message.order.quantity);
			push(&to_book, message);
			rawpmu_leave(region, id);
		}
		while (atomic_load(&sent) != id)
			relax();
	}
	push(&to_book, (struct message){ .type = END });
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return 0;
}
