// SPDX-License-Identifier: MIT
#include "probe/bench/wipe.h"
#include "common/support/file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, PAGE = 4096, CACHE_INDEXES = 5, LEAST_CACHE = 16 << 20 };
enum { BRANCH_BYTES = 8, BRANCHES = 1 << 17, CODE_BYTES = BRANCH_BYTES * BRANCHES + 1 };
enum { REPEATED_BRANCHES = 1024, REPEATS = 64 };

/* imul %esi, %edi; test %edi, %edi; js over a nop */
static const uint8_t branch[BRANCH_BYTES] = { 0x0f, 0xaf, 0xfe, 0x85, 0xff, 0x78, 0x01, 0x90 };

/* On AMD, sysconf() can give the sum of the socket's caches, of which a core uses only one. */
static size_t largest_cache(void)
{
	size_t largest = LEAST_CACHE;

	for (int index = 0; index < CACHE_INDEXES; index++) {
		char kib[32];

		read_setting(kib, sizeof(kib), "/sys/devices/system/cpu/cpu%d/cache/index%d/size",
			     sched_getcpu(), index);
		largest = MAX(largest, strtoul(kib, NULL, 10) << 10);
	}
	return largest;
}

/* With small pages, going through the memory displaces the TLBs as well. */
static char *map_small_pages(size_t bytes)
{
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	madvise(pages, bytes, MADV_NOHUGEPAGE);
	return pages;
}

int wiper_open(struct wiper *wiper, struct rawpmu_error *error)
{
	*wiper = (struct wiper){ .data_bytes = 2 * largest_cache(), .seed = 1 };
	wiper->code = map_small_pages(CODE_BYTES);
	wiper->data = map_small_pages(wiper->data_bytes);
	if (!wiper->code || !wiper->data)
		return fail(error, ENOMEM, "there is not %zu MiB of memory to wipe the caches with",
			    wiper->data_bytes >> 20);
	/* Pages that were alike could be merged, and would then share their cache lines. */
	for (size_t at = 0; at < wiper->data_bytes; at += PAGE)
		memcpy(wiper->data + at, &at, sizeof(at));
	for (size_t i = 0; i < BRANCHES; i++)
		memcpy(wiper->code + i * BRANCH_BYTES, branch, BRANCH_BYTES);
	wiper->code[CODE_BYTES - 1] = '\xc3'; /* ret */
	if (mprotect(wiper->code, CODE_BYTES, PROT_READ | PROT_EXEC))
		return fail(error, errno,
			    "cannot make the code that wipes the branch predictor: %s",
			    errno_text(errno));
	return 0;
}

static void run_last_branches(struct wiper *wiper, size_t count)
{
	char *first = wiper->code + (BRANCHES - count) * BRANCH_BYTES;

	((void (*)(uint32_t, uint32_t))first)(wiper->seed, 1664525);
	wiper->seed += 0x9e3779b8; /* It stays odd, so that no product is 0. */
}

void wiper_run(struct wiper *wiper)
{
	const volatile char *data = wiper->data, *end = data + wiper->data_bytes;

	/* Only a branch that has been seen to go both ways takes room in the tables of history. */
	for (int i = 0; i < REPEATS; i++)
		run_last_branches(wiper, REPEATED_BRANCHES);
	/* -fsanitize=function reads the bytes before a function, so the first is left out. */
	run_last_branches(wiper, BRANCHES - 1);
	for (; data < end; data += LINE)
		(void)*data;
}

void wiper_close(struct wiper *wiper)
{
	if (wiper->code)
		munmap(wiper->code, CODE_BYTES);
	if (wiper->data)
		munmap(wiper->data, wiper->data_bytes);
	*wiper = (struct wiper){ 0 };
}
