// SPDX-License-Identifier: GPL-2.0
/* Makes each step of opening a session fail in turn: MSR accesses, then the kernel's allocations.
 */
#include "../lab/control.h"
#include "torture.h"

/* Raw encodings, so that no table is read. Intel's has an extra MSR. */
static const char *events(void)
{
	return is_amd() ?
		       "instructions,cycles,branches,r0f03" :
		       "instructions,cycles,branches,cpu/event=0xb7,umask=1,offcore_rsp=0x10001/";
}

static void require_nothing_held(const struct registers *found, const char *step)
{
	char claimed[32] = "";
	int fd = open(RAWPMU_SYSFS "/claimed_cpus", O_RDONLY);

	REQUIRE(read(fd, claimed, sizeof(claimed) - 1) > 0 && !strchr(claimed, '2'),
		"after %s, the CPU is claimed", step);
	close(fd);
	require_registers(found, step);
	REQUIRE(!rdpmc_works(), "after %s, rdpmc is still allowed", step);
}

static void fail_msr_accesses(const struct registers *found)
{
	unsigned int refusals = 0, n = 1;
	bool faulted = true;

	hold_tracepoints();
	for (; faulted; n++) {
		struct rawpmu_error error;
		struct rawpmu *pmu;
		char step[64];

		snprintf(step, sizeof(step), "a fault at MSR access %u", n);
		tell_model(LAB_FAIL_MSR, n);
		pmu = open_on(test_cpu(), "module", events(), &error);
		faulted = !tell_model(LAB_FAIL_MSR, 0);
		if (!pmu) {
			/* A fault in a later look at the registers loses the claim. */
			REQUIRE(faulted && strstr(error.text, "CPU 2"), "%s: %s", step, error.text);
			refusals += strstr(error.text, "MSR 0x") != NULL;
		} else if (!counts_right(pmu)) {
			struct rawpmu_span span;

			rawpmu_begin(pmu, &span);
			rawpmu_end(pmu, &span);
			REQUIRE(faulted && rawpmu_flags(pmu, &span) & RAWPMU_INVALID,
				"after %s, a count is wrong", step);
		}
		rawpmu_close(pmu);
		require_nothing_held(found, step);
	}
	printf("# %u MSR accesses failed in turn, and %u opens named the register\n", n - 2,
	       refusals);
	REQUIRE(refusals >= 20, "too few accesses were reached");
}

/* Returns whether the last request has been carried out. */
static bool fail_allocation(int control, unsigned int n)
{
	char text[16] = "";

	REQUIRE(pread(control, text, sizeof(text) - 1, 0) > 0 && dprintf(control, "%u", n) > 0,
		"cannot use fail-nth");
	return *text == '0';
}

/* The library's other system calls have allocations too, which are the kernel's own business. */
static int set_up(int *fd, void **page)
{
	struct rawpmu_claim claim = { .size = sizeof(claim),
				      .cpu = test_cpu(),
				      .cycles_modes = RAWPMU_MODE_USER };
	struct rawpmu_program program = {
		.size = sizeof(program),
		.count = 1,
		.counters = { { .config = 0xc0, .index = 1, .modes = RAWPMU_MODE_USER } }
	};

	*fd = open(RAWPMU_DEVICE, O_RDWR);
	if (*fd < 0 || ioctl(*fd, RAWPMU_IOC_CLAIM, &claim))
		return errno;
	*page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, *fd, 0);
	return *page == MAP_FAILED || ioctl(*fd, RAWPMU_IOC_PROGRAM, &program) ? errno : 0;
}

static void fail_allocations(const struct registers *found)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);
	unsigned int refusals = 0, n = 1;
	bool failed = true;

	for (; failed; n++) {
		void *page = MAP_FAILED;
		char step[64];
		int fd, code;

		snprintf(step, sizeof(step), "a failure of allocation %u", n);
		fail_allocation(control, n);
		code = set_up(&fd, &page);
		failed = fail_allocation(control, 0);
		REQUIRE(!code || (failed && code == ENOMEM), "%s gave %s", step, strerror(code));
		refusals += !!code;
		if (page != MAP_FAILED)
			munmap(page, PAGE);
		close(fd);
		require_nothing_held(found, step);
	}
	printf("# %u allocations failed in turn, and %u set-ups were refused\n", n - 2, refusals);
	REQUIRE(refusals >= 20, "too few allocations were reached");
}

int main(int argc, char **argv)
{
	struct registers found;

	require_lab();
	REQUIRE(argc == 2, "usage: faults (msrs | allocations)");
	found = save_registers();
	if (!strcmp(argv[1], "msrs"))
		fail_msr_accesses(&found);
	else
		fail_allocations(&found);
	return 0;
}
