// SPDX-License-Identifier: MIT
/* Threads, in turn and at once. */
#include "modes.h"

#include <pthread.h>
#include <string.h>

enum { MOST_THREADS = 2048, SMALL_STACK = 64 << 10, CALLS = 3 };

static pthread_barrier_t together;

static long status_kib(const char *field)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	require(status);
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, field, strlen(field)))
			kib = strtol(line + strlen(field), NULL, 10);
	fclose(status);
	return kib;
}

static long count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	long lines = 0;

	require(maps);
	for (int c; (c = getc(maps)) != EOF;)
		lines += c == '\n';
	fclose(maps);
	return lines;
}

/* Tells how much the process grew during the second half of them. */
MODE(short_threads)
{
	long mappings = 0, private_kib = 0, shared_kib = 0;

	for (long i = 0; i < number; i++) {
		if (i == number / 2) {
			mappings = count_mappings();
			private_kib = status_kib("VmData:");
			shared_kib = status_kib("RssShmem:");
		}
		run_thread(worker, CALLS, 0);
	}
	tell("mappings", count_mappings() - mappings);
	tell("private_kib", status_kib("VmData:") - private_kib);
	tell("shared_kib", status_kib("RssShmem:") - shared_kib);
}

static void *work_and_stay(void *unused)
{
	call_work(CALLS);
	pthread_barrier_wait(&together);
	pthread_barrier_wait(&together);
	return NULL;
}

/* One more thread comes when the others have ended. */
MODE(live_threads)
{
	static pthread_t threads[MOST_THREADS];
	pthread_attr_t attributes;

	require(number <= MOST_THREADS);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	pthread_barrier_init(&together, NULL, number + 1);
	for (long i = 0; i < number; i++)
		require(!pthread_create(&threads[i], &attributes, work_and_stay, NULL));
	pthread_barrier_wait(&together);
	tell("shared_kib", status_kib("RssShmem:"));
	pthread_barrier_wait(&together);
	for (long i = 0; i < number; i++)
		pthread_join(threads[i], NULL);
	run_thread(worker, CALLS, 0);
}

static void work_in_destructor(void *times)
{
	call_work((long)times);
}

static void *leave_work_to_destructor(void *times)
{
	pthread_key_t key;

	require(!pthread_key_create(&key, work_in_destructor) && !pthread_setspecific(key, times));
	return NULL;
}

static void work_at_exit(void)
{
	call_work(1);
}

MODE(first_calls_at_the_end)
{
	run_thread(leave_work_to_destructor, number, 0);
	atexit(work_at_exit);
}
