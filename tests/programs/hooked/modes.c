// SPDX-License-Identifier: MIT
/* Usage: PROGRAM MODE [NUMBER] */
#include "modes.h"

#include <pthread.h>
#include <string.h>

extern const struct mode __start_modes[], __stop_modes[];

HOOKED long work(long value)
{
	return 3 * value + 1;
}

void call_work(long times)
{
	for (long i = 0; i < times; i++)
		require(work(i) == 3 * i + 1);
}

void *worker(void *times)
{
	call_work((long)times);
	return NULL;
}

void run_thread(void *(*start)(void *), long argument, size_t stack_bytes)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	require(!stack_bytes || !pthread_attr_setstacksize(&attributes, stack_bytes));
	require(!pthread_create(&thread, &attributes, start, (void *)argument));
	require(!pthread_join(thread, NULL));
	pthread_attr_destroy(&attributes);
}

void tell(const char *name, long figure)
{
	dprintf(2, "told %s %ld\n", name, figure);
}

MODE(plain)
{
	call_work(number);
}

int main(int argc, char **argv)
{
	for (const struct mode *mode = __start_modes; argc > 1 && mode < __stop_modes; mode++) {
		if (!strcmp(mode->name, argv[1])) {
			mode->run(argc > 2 ? strtol(argv[2], NULL, 0) : 0);
			puts("done");
			return 0;
		}
	}
	errx(2, "no such mode");
}
