// SPDX-License-Identifier: MIT
/* Exceptions and cancellation, which unwind through the hook. */
#include "modes.h"

#include <pthread.h>
#include <unistd.h>

namespace
{
struct noisy {
	long name;
	~noisy()
	{
		printf("destroyed %ld\n", name);
	}
};

void *return_address;
pthread_barrier_t inside;
} // namespace

extern "C" {
/* It is entered @depth times, and none of those calls returns. With 0 it just returns. */
HOOKED long throw_from(long depth)
{
	noisy local{ depth };

	if (depth == 1)
		throw 42L;
	return depth ? throw_from(depth - 1) : 0;
}

HOOKED void throw_if(long wanted)
{
	return_address = __builtin_return_address(0);
	if (wanted)
		throw 1;
}

HOOKED int catches_direct(long wanted)
{
	try {
		throw_if(wanted);
	} catch (...) {
		return 1;
	}
	return 0;
}

HOOKED int catches_indirect(long wanted, void (*callee)(long))
{
	try {
		callee(wanted);
	} catch (...) {
		return 1;
	}
	return 0;
}

HOOKED int lets_through(long wanted)
{
	throw_if(wanted);
	return 0;
}

HOOKED void blocks(bool for_ever)
{
	noisy local{ 1 };

	if (!for_ever)
		return;
	pthread_barrier_wait(&inside);
	for (;;)
		pause();
}
}

/* The sums are live across the throw, in registers that the unwinder must restore. */
MODE(exceptions)
{
	long caught = 0, squares = 0, cubes = 0;

	for (long i = 0; i < number; i++) {
		try {
			throw_from(i % 5);
		} catch (long value) {
			caught += value;
		}
		squares += i * i;
		cubes += i * squares;
	}
	printf("%ld %ld %ld\n", caught, squares, cubes);
}

MODE(early_calls)
{
	for (long i = 0; i < number; i++) {
		require(catches_direct(i % 2) == i % 2);
		require(catches_indirect(i % 2, throw_if) == i % 2);
		try {
			require(lets_through(i % 2) == i % 2);
		} catch (int) {
			puts("caught");
		}
	}
}

/* An address inside a function must not be a constant, or the function would seem jumped into. */
static void print_call_offset(const void *function, long call_bytes)
{
	opaque(function);
	printf("%td\n", (char *)return_address - (const char *)function - call_bytes);
}

/* Shows that the compiler has put those functions' calls early. */
MODE(call_offsets)
{
	catches_direct(0);
	print_call_offset((void *)catches_direct, 5);
	catches_indirect(0, throw_if);
	print_call_offset((void *)catches_indirect, 2);
	lets_through(0);
	print_call_offset((void *)lets_through, 5);
}

static void *block(void *)
{
	noisy local{ 2 };

	blocks(false);
	blocks(true);
	return nullptr;
}

MODE(cancellation)
{
	pthread_barrier_init(&inside, nullptr, 2);
	while (number--) {
		pthread_t thread;
		void *result;

		require(!pthread_create(&thread, nullptr, block, nullptr));
		pthread_barrier_wait(&inside);
		require(!pthread_cancel(thread) && !pthread_join(thread, &result));
		require(result == PTHREAD_CANCELED);
	}
}

/* Opening a session passes many cancellation points, and the thread must not end at those. */
static void *work_while_cancelled(void *times)
{
	noisy local{ 3 };

	pthread_cancel(pthread_self());
	call_work((long)times);
	local.name = 4;
	pthread_testcancel();
	abort();
}

MODE(pending_cancellation)
{
	run_thread(work_while_cancelled, number, 0);
}
