// SPDX-License-Identifier: MIT
/* Usage: planted FAULT STAGE   A steady path of three stages, with a fault in one of 200 passes. */
#include <rawpmu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

enum { PASSES = 20000, WARM_UP = 400, PERIOD = 200, COLD_BYTES = 8 << 20 };

static volatile char *cold, *fresh;
static uint64_t seed = 1;

static uint64_t next_random(void)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return seed ^ seed >> 29;
}

static SEPARATE void branch_on(uint64_t bits)
{
	__asm__ volatile(".rept 64\nshr $1, %0\njc 1f\n1: jnc 2f\nnop\n2: jc 3f\nnop\n3:\n.endr"
			 : "+r"(bits)
			 :
			 : "cc");
}

static SEPARATE void nothing(void)
{
	__asm__ volatile("");
}

static SEPARATE void extra_work(void)
{
	__asm__ volatile("mov $4000, %%ecx\n1: dec %%ecx\njnz 1b" ::: "ecx", "cc");
}

static SEPARATE void cold_data(void)
{
	static size_t at;

	for (int line = 0; line < 32; line++, at = (at + 64) % COLD_BYTES)
		(void)cold[at];
}

/* More code than the instruction cache holds, a few instructions to the line. */
static SEPARATE void cold_code(void)
{
	__asm__ volatile(".rept 700\njmp 1f\n.balign 64\n1:\n.endr");
}

static SEPARATE void unpredictable(void)
{
	branch_on(next_random());
}

static SEPARATE void page_fault(void)
{
	*(fresh += 4096) = 1;
}

static SEPARATE void system_call(void)
{
	syscall(SYS_getpriority, 0, 0);
}

static const struct {
	const char *name;
	void (*run)(void);
} faults[] = {
	{ "none", nothing },	    { "work", extra_work },	 { "data", cold_data },
	{ "code", cold_code },	    { "branch", unpredictable }, { "fault", page_fault },
	{ "syscall", system_call },
};

static SEPARATE void stage(void (*fault)(void), int planted)
{
	__asm__ volatile(".rept 100\nnop\n.endr");
	if (planted)
		fault();
}

int main(int argc, char **argv)
{
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, NULL);
	struct rawpmu_region *region = rawpmu_region(pmu, "path", "first,second,third");
	long where = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	void (*fault)(void) = NULL;

	for (size_t i = 0; argc == 3 && i < sizeof(faults) / sizeof(faults[0]); i++)
		fault = strcmp(argv[1], faults[i].name) ? fault : faults[i].run;
	cold = mmap(NULL, COLD_BYTES, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	fresh = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!region || !fault)
		return 2;
	for (int pass = -WARM_UP; pass < PASSES; pass++) {
		int planted = fault != nothing && pass % PERIOD == 0;

		rawpmu_enter(region);
		stage(fault, planted & (where == 0));
		rawpmu_mark(region);
		stage(fault, planted & (where == 1));
		rawpmu_mark(region);
		stage(fault, planted & (where == 2));
		if (pass < 0)
			rawpmu_cancel(region);
		rawpmu_leave(region, pass);
	}
	rawpmu_close(pmu);
	return 0;
}
