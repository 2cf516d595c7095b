// SPDX-License-Identifier: MIT
#include "probe/session/pinning.h"
#include "common/cpu/pins.h"
#include "common/support/affinity.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_PIN = -2 };

/* The thread that has taken each item of the list. */
static pid_t holders[MOST_PINS];

static int pin_thread(int cpu, struct rawpmu_error *error)
{
	cpu_set_t set[AFFINITY_SETS] = { 0 };

	cpu = cpu == -1 ? sched_getcpu() : cpu;
	if (cpu >= 0)
		CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return fail(error, EINVAL,
			    "cannot pin the thread to CPU %d: it does not exist, is "
			    "offline, or is outside this process's cpuset",
			    cpu);
	return 0;
}

/* An item is free again once its thread has ended, and in a forked child. */
static bool take_item(size_t item, pid_t self)
{
	pid_t holder = __atomic_load_n(&holders[item], __ATOMIC_RELAXED);

	return (!holder || syscall(SYS_tgkill, getpid(), holder, 0)) &&
	       __atomic_compare_exchange_n(&holders[item], &holder, self, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED);
}

/* Threads that share a name take its items in turn. Any more of them share its last CPU. */
static int cpu_by_name(const struct pins *pins)
{
	pid_t self = (pid_t)syscall(SYS_gettid);
	char name[THREAD_NAME_BYTES] = "";
	int cpu = NO_PIN;

	prctl(PR_GET_NAME, name);
	for (size_t i = 0; i < pins->count; i++)
		if (same_name(pins->list[i].thread, name) &&
		    __atomic_load_n(&holders[i], __ATOMIC_RELAXED) == self)
			return pins->list[i].cpu;
	for (size_t i = 0; i < pins->count; i++) {
		if (!same_name(pins->list[i].thread, name))
			continue;
		cpu = pins->list[i].cpu;
		if (take_item(i, self))
			break;
	}
	return cpu;
}

static int find_named_cpu(const char *list, int *cpu, struct rawpmu_error *error)
{
	struct pins *pins = malloc(sizeof(*pins));
	int result = pins ? pins_parse(list, pins, error) : out_of_memory(error);

	if (!result)
		*cpu = cpu_by_name(pins);
	free(pins);
	return result ? fail(error, -result, "RAWPMU_PINS: %s", error->text) : 0;
}

int pin_calling_thread(const struct rawpmu_opts *opts, bool *moved, struct rawpmu_error *error)
{
	const char *list = secure_getenv("RAWPMU_PINS");
	int cpu = NO_PIN, result = list ? find_named_cpu(list, &cpu, error) : 0;

	if (result || (cpu == NO_PIN && !opts->pin))
		return result;
	result = pin_thread(cpu == NO_PIN ? opts->cpu : cpu, error);
	*moved = !result;
	return result;
}
