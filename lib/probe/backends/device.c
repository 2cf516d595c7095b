// SPDX-License-Identifier: MIT
#include "probe/backends/device.h"
#include "common/support/file.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static int explain_owner(unsigned int cpu, unsigned long long pid, struct rawpmu_error *error)
{
	char name[32];

	if (!pid)
		return fail(error, EBUSY,
			    "CPU %u is busy: a process in another PID namespace has "
			    "claimed it; choose another CPU",
			    cpu);
	read_setting(name, sizeof(name), "/proc/%llu/comm", pid);
	return fail(error, EBUSY,
		    "CPU %u is busy: process %llu (%s) has claimed it; close that session, "
		    "or choose another CPU",
		    cpu, pid, pid == (unsigned)getpid() ? "this one" : name);
}

static int explain_refusal(int code, const struct rawpmu_refusal *refusal, unsigned int cpu,
			   const char *event, struct rawpmu_error *error)
{
	switch (refusal->reason) {
	case RAWPMU_REFUSED_KERNEL_MODE:
		return fail(error, code,
			    "no permission to count kernel mode: drop :k, run with "
			    "CAP_PERFMON, or load the module with allow_kernel=1");
	case RAWPMU_REFUSED_OFFLINE:
		return fail(error, code, "CPU %u is offline or does not exist; choose another",
			    cpu);
	case RAWPMU_REFUSED_OWNED:
		return explain_owner(cpu, refusal->detail, error);
	case RAWPMU_REFUSED_PINNED:
		return fail(error, code,
			    "CPU %u is busy: a pinned perf event is on it. If that is the NMI "
			    "watchdog, take the CPU out of kernel.watchdog_cpumask or run `sysctl "
			    "kernel.nmi_watchdog=0`; or choose another CPU",
			    cpu);
	case RAWPMU_REFUSED_PERF:
		return fail(error, code,
			    "the kernel's perf driver would not reserve CPU %u (%s); another "
			    "driver, or a VM with a mediated PMU, may have the counters",
			    cpu, errno_text(code));
	case RAWPMU_REFUSED_FIRMWARE:
		return fail(error, code,
			    "CPU %u is busy: firmware or another tool is using counter %llu, "
			    "which the claim needs; turn off the firmware's processor monitoring",
			    cpu, refusal->detail);
	case RAWPMU_REFUSED_STARVED:
		return fail(error, code,
			    "a real-time task keeps kernel workers off CPU %u; open the session "
			    "before it starts, or choose another CPU",
			    cpu);
	case RAWPMU_REFUSED_LOST:
		return fail(error, code,
			    "the claim on CPU %u was lost to hotplug, suspend or a pinned perf "
			    "event; open a new session",
			    cpu);
	case RAWPMU_REFUSED_CONFIG:
		return fail(error, code,
			    "event '%s' sets bits %#llx, which the module does not allow", event,
			    refusal->detail);
	case RAWPMU_REFUSED_EXTRA:
		return fail(error, code,
			    "event '%s' needs MSR %#llx, which the module does not allow; a "
			    "newer module may",
			    event, refusal->detail);
	case RAWPMU_REFUSED_MSR:
		return fail(error, code,
			    "MSR %#llx of CPU %u failed%s%s: the CPU or its hypervisor lacks "
			    "the register, or will not keep the value. Nothing was changed",
			    refusal->detail, cpu, *event ? " for event " : "", event);
	default:
		return fail(error, code,
			    "the module refused the request (%s, reason %u); check that it is "
			    "not older than the library",
			    errno_text(code), refusal->reason);
	}
}

static int open_device(struct rawpmu_error *error)
{
	int fd = open(RAWPMU_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return fail(error, ENODEV,
			    "the module is not loaded, so there is no " RAWPMU_DEVICE
			    ": run `sudo modprobe rawpmu`, and `rawpmu doctor` if that fails");
	if (errno == EACCES)
		return fail(error, EACCES,
			    "no permission to open " RAWPMU_DEVICE ": join its group with "
			    "`sudo usermod -aG rawpmu $USER`, and log in again");
	if (errno == EPERM)
		return fail(error, EPERM,
			    "no permission to open " RAWPMU_DEVICE ": a container or service "
			    "manager forbids the device; pass it in (--device, DeviceAllow=)");
	return fail(error, errno, "cannot open " RAWPMU_DEVICE ": %s", errno_text(errno));
}

int device_claim(const struct cpu *cpu, const struct event_list *events, struct rawpmu_claim *claim,
		 struct rawpmu_error *error)
{
	int fd = open_device(error), code;

	*claim = (struct rawpmu_claim){ .size = sizeof(*claim),
					.cpu = cpu->number,
					.cycles_modes = RAWPMU_MODE_USER };
	if (fd < 0)
		return fd;
	for (size_t i = events->count; cpu_is(cpu, ON_AMD) && i--;)
		if (event_is_cycles(cpu, &events->events[i]) && !events->events[i].optional &&
		    (!events->events[i].preset || events->events[i].modes != MODE_KERNEL))
			claim->cycles_modes = events->events[i].modes;
	if (!ioctl(fd, RAWPMU_IOC_CLAIM, claim))
		return fd;
	code = errno;
	close(fd);
	return explain_refusal(code, &claim->refusal, claim->cpu, "", error);
}

struct counter_set device_counters(const struct rawpmu_claim *claim)
{
	return (struct counter_set){
		.gp = claim->gp,
		.fixed = claim->fixed,
		.cycles_only = claim->cycles,
		.cycles_modes = claim->cycles_modes,
		.no_kernel = !(claim->features & RAWPMU_FEATURE_KERNEL_MODE),
	};
}

int device_map(int fd, void **page, struct rawpmu_error *error)
{
	void *mapped =
		mmap(*page, getpagesize(), PROT_READ, MAP_SHARED | (*page ? MAP_FIXED : 0), fd, 0);

	if (mapped != MAP_FAILED) {
		*page = mapped;
		return 0;
	}
	if (errno == EOPNOTSUPP)
		return fail(error, EPERM, RDPMC_IS_OFF);
	return fail(error, errno, "cannot map " RAWPMU_DEVICE ": %s", errno_text(errno));
}

static void add_counter(struct rawpmu_program *program, const struct event *event,
			const struct assignment *assignment)
{
	/* The upper half of a pair must be running before the lower. */
	if (event->paired)
		program->counters[program->count++] =
			(struct rawpmu_counter){ .config = AMD_MERGE_CONFIG,
						 .index = assignment->index + 1 };
	program->counters[program->count++] = (struct rawpmu_counter){
		.config = assignment->fixed ? 0 : assignment->config,
		.extra_msr = assignment->extra_msr,
		.extra_value = assignment->extra_msr ? event->extra_value : 0,
		.kind = assignment->fixed ? RAWPMU_COUNTER_FIXED : RAWPMU_COUNTER_GP,
		.index = assignment->index,
		.modes = event->modes,
	};
}

int device_program(int fd, const struct rawpmu_claim *claim, const struct event_list *events,
		   const struct assignment *assignments, unsigned int round,
		   struct rawpmu_program *program, int *entries, struct rawpmu_error *error)
{
	const char *culprit = "";

	*program = (struct rawpmu_program){ .size = sizeof(*program) };
	for (size_t i = 0; i < events->count; i++) {
		entries[i] = -1;
		if (assignments[i].round != round)
			continue;
		if (program->count + events->events[i].paired >= RAWPMU_DEVICE_COUNTERS)
			return fail(error, ENOSPC,
				    "too many events: the module starts at most %d counters",
				    RAWPMU_DEVICE_COUNTERS);
		add_counter(program, &events->events[i], &assignments[i]);
		entries[i] = (int)program->count - 1;
	}
	if (!ioctl(fd, RAWPMU_IOC_PROGRAM, program))
		return 0;
	for (size_t i = 0; i < events->count; i++)
		if (entries[i] == (int)program->refusal.entry)
			culprit = events->events[i].name;
	return explain_refusal(errno, &program->refusal, claim->cpu, culprit, error);
}
