// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include <grp.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

int test_cpu(void)
{
	const char *chosen = getenv("RAWPMU_TEST_CPU");

	return (int)(chosen ? strtol(chosen, NULL, 10) : sysconf(_SC_NPROCESSORS_CONF) - 1);
}

int other_cpu(void)
{
	return !test_cpu();
}

void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();
}

const struct cpu *this_cpu(void)
{
	static struct cpu cpu;

	move_to(test_cpu());
	cpu_identify(&cpu);
	return &cpu;
}

bool is_amd(void)
{
	return cpu_is(this_cpu(), ON_AMD);
}

bool has_module(void)
{
	return !access(RAWPMU_DEVICE, F_OK);
}

struct rawpmu *open_on(int cpu, const char *backend, const char *events, struct rawpmu_error *error)
{
	struct rawpmu_opts opts = {
		.size = sizeof(opts), .backend = backend, .pin = 1, .cpu = cpu
	};

	return rawpmu_open(events, &opts, error);
}

int perf_event(uint64_t config, pid_t pid, int cpu, bool pinned, bool disabled)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = config,
					.exclude_kernel = 1,
					.pinned = pinned,
					.disabled = disabled };

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

int64_t perf_value(int fd)
{
	int64_t value;

	return read(fd, &value, sizeof(value)) == sizeof(value) ? value : -1;
}

static sigjmp_buf after_fault;

static void on_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

bool rdpmc_works(void)
{
	volatile bool worked = false;

	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(after_fault, 1)) {
		__asm__ volatile("rdpmc" : : "c"(0) : "eax", "edx");
		worked = true;
	}
	signal(SIGSEGV, SIG_DFL);
	return worked;
}

bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	close(fd);
	return written;
}

int reap(pid_t child)
{
	int status = 0;

	if (waitpid(child, &status, 0) != child)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool become_nobody(gid_t group)
{
	return !setgroups(0, NULL) && !setgid(group) && !setuid(NOBODY);
}

int64_t agreed_value(const int64_t *values, int count)
{
	int64_t mode = RAWPMU_NO_COUNT;
	int most = 0;

	for (int i = 0; i < count; i++) {
		int same = 0;

		for (int j = 0; j < count; j++)
			same += values[j] == values[i];
		if (same > most) {
			most = same;
			mode = values[i];
		}
	}
	return most == count || !getenv("LAB_CPU") ? mode : RAWPMU_NO_COUNT;
}
