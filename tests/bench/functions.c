// SPDX-License-Identifier: MIT
/*
 * On this host: what a call costs when rawpmu hooks it, beside a recorded pass and a call that
 * uftrace traces. All are in one process, and both tools save what they get from another CPU.
 */
#include "tests/bench/batches.h"

#include <stdbool.h>
#include <sys/wait.h>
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

/* Each tool then shows how many calls it saw, and rawpmu what an empty function reads. */
static int run_under_both(const char *self, const char *fence)
{
	static const char script[] =
		"set -e; trap 'rm -rf build/bench.rawpmu* build/bench.uftrace*' EXIT\n"
		"RAWPMU_BACKEND=time build/rawpmu record -o build/bench.rawpmu --fence $1 "
		"--function hooked -- uftrace record -d build/bench.uftrace --no-libcall --no-event "
		"-P '^traced$' $0 $1\n"
		"uftrace report -d build/bench.uftrace\n"
		"build/rawpmu report build/bench.rawpmu | grep -E '^Region| ns | p50 '";
	int status;

	if (!fork()) {
		execlp("sh", "sh", "-c", script, self, fence, NULL);
		err(1, "sh");
	}
	wait(&status);
	return !!status;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return measure(argv[1]);
	return run_under_both(argv[0], "lfence") || run_under_both(argv[0], "none");
}
