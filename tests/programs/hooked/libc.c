// SPDX-License-Identifier: MIT
/* Calls of the functions of libc that a session itself needs. */
#include "modes.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Hides which function it is, so that the compiler cannot use a built-in. */
#define REALLY(function)                                \
	({                                              \
		__typeof__(&(function)) it_ = function; \
		opaque(it_);                            \
		it_;                                    \
	})

/* It uses no stdio and runs no destructor, so these are all the calls that the process makes. */
MODE(libc_calls)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	while (number--) {
		char *text = REALLY(malloc)(16);
		void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		require(text && page != MAP_FAILED && !munmap(page, 1));
		REALLY(memcpy)(text, "hooked", 7);
		require(REALLY(strlen)(text) == 6);
		REALLY(free)(text);
		require(!close(open("/dev/null", O_RDONLY)));
		require(!pthread_mutex_lock(&lock) && !pthread_mutex_unlock(&lock));
		require(getpid() > 0);
	}
	_exit(0);
}

/* Once a process has had threads, malloc() holds its arena's lock around such a block's mmap(). */
MODE(mmap_under_mallocs_lock)
{
	static char stack[1 << 16] __attribute__((aligned(64)));
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, sizeof(stack));
	require(!pthread_create(&thread, &attributes, worker, NULL) && !pthread_join(thread, NULL));
	while (number--)
		REALLY(free)(REALLY(malloc)(64 << 20));
}

static void list(const char *path, int by_name)
{
	DIR *folder = opendir(path);

	require(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		puts(by_name ? entry->d_name : "another");
	closedir(folder);
}

MODE(descriptors_and_threads)
{
	call_work(number);
	list("/proc/self/task", 0);
	run_thread(worker, number, 0);
	list("/proc/self/fd", 1);
}
