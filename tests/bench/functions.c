// SPDX-License-Identifier: MIT
/*
 * On this host: what a call costs when rawpmu hooks it, beside a recorded pass and a call that
 * uftrace traces. All are in one process, and both tools save what they get from another CPU.
 * Then what an empty function reads when it is cold, and what a thread's first call takes.
 */
#include "tests/bench/batches.h"
#include "tests/bench/wipe.h"

#include <pthread.h>
#include <unistd.h>

/* The nops leave either tool room for its jump. */
#define EMPTY_FUNCTION(name)                                                \
	void name(void);                                                    \
	__asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n"        \
		".type " #name ", @function\n" #name ":\n"                  \
		"push %rbp\nmov %rsp, %rbp\nxchg %ax, %ax\npop %rbp\nret\n" \
		".size " #name ", . - " #name "\n.popsection");
EMPTY_FUNCTION(left_alone)
EMPTY_FUNCTION(hooked)
EMPTY_FUNCTION(traced)

static struct rawpmu_region *region;

BATCH_OF(plain_call, left_alone())
BATCH_OF(call_in_pass, rawpmu_enter(region); left_alone(); rawpmu_leave(region, at))
BATCH_OF(call_with_hook, hooked())
BATCH_OF(call_with_uftrace, traced())

static struct timed rows[] = {
	{ "two fenced rdtsc, with their stores", fenced_by_hand, { 0 } },
	{ "a plain call", plain_call, { 0 } },
	{ "a recorded pass around that call", call_in_pass, { 0 } },
	{ "  a hooked call", call_with_hook, { 0 } },
	{ "  a call under uftrace", call_with_uftrace, { 0 } },
};

static int measure(const char *fence)
{
	bool is_fenced = strcmp(fence, "none") != 0;

	region = open_region(open_time(is_fenced ? RAWPMU_FENCE_LFENCE : RAWPMU_FENCE_NONE), "pass",
			     NULL, 0);
	hooked();
	traced();
	printf("With --fence %s. ", fence);
	time_in_turns(rows, sizeof(rows) / sizeof(*rows));
	return 0;
}

static void *time_first_call(void *ms)
{
	double before = now_ns();

	hooked();
	*(double *)ms = (now_ns() - before) / 1e6;
	return NULL;
}

static int measure_first_calls(void)
{
	double ms[101];
	pthread_t thread;

	for (size_t i = 0; i < ARRAY_SIZE(ms); i++)
		if (pthread_create(&thread, NULL, time_first_call, &ms[i]) ||
		    pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
	printf("A first call takes %.1f ms in the first thread, ", ms[0]);
	printf("and %.1f ms at the median of %zu.\n", quantile(ms, ARRAY_SIZE(ms), 0.5),
	       ARRAY_SIZE(ms));
	return 0;
}

static int measure_cold(void)
{
	region = open_region(open_time(RAWPMU_FENCE_LFENCE), "pass", NULL, 0);
	puts("With the caches and the predictor wiped before each call:");
	for (int run = 0; run < WIPED_RUNS; run++) {
		wipe_everything();
		hooked();
		wipe_everything();
		rawpmu_enter(region);
		left_alone();
		rawpmu_leave(region, run);
	}
	return 0;
}

/* Each tool also shows how many calls it saw, and what it made of them. */
static const char script[] =
	"set -e; trap 'rm -rf build/bench.rawpmu* build/bench.uftrace*' EXIT\n"
	"record='env RAWPMU_BACKEND=time build/rawpmu record -o build/bench.rawpmu'\n"
	"report() { build/rawpmu report build/bench.rawpmu | grep -E '^Region|pass  ns| p50 '; }\n"
	"for fence in lfence none; do\n"
	"	$record --fence $fence --function hooked -- uftrace record -d build/bench.uftrace \\\n"
	"		--no-libcall --no-event -P '^traced$' $0 $fence\n"
	"	uftrace report -d build/bench.uftrace; report\n"
	"done\n"
	"$record --function hooked -- $0 cold; report\n"
	"$record --function hooked -- $0 first";

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "cold"))
		return measure_cold();
	if (argc > 1)
		return strcmp(argv[1], "first") ? measure(argv[1]) : measure_first_calls();
	execlp("sh", "sh", "-c", script, argv[0], NULL);
	err(1, "sh");
}
