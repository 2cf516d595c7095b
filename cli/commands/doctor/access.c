// SPDX-License-Identifier: MIT
#include "commands/doctor/access.h"
#include "common/events/catalog.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "probe/backends/perf_event.h"
#include "rawpmu_device.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_pmu(struct checks *c)
{
	const struct cpu *cpu = &c->cpu;

	if (!cpu->gp) {
		add_check(c, "pmu", BAD, "no PMU: %s",
			  cpu->hypervisor ?
				  "the hypervisor hides it, so only time can be measured" :
				  "this CPU has none that rawpmu supports");
		suggest_fix(c,
			    "use bare metal, or pass the PMU to the guest: qemu-system-x86_64 -cpu "
			    "host,pmu=on");
	} else if (cpu->hypervisor) {
		add_check(c, "pmu", WARNING, "the PMU is %s",
			  cpu->emulated ? "emulated" :
					  "virtual: reads may trap, and counts may be wrong");
		suggest_fix(c, "rawpmu selftest --cpu %d", cpu->number);
	} else {
		add_check(c, "pmu", GOOD, "%d programmable and %d fixed counters",
			  __builtin_popcount(cpu->gp), __builtin_popcount(cpu->fixed));
	}
	add_check(c, "core-type",
		  cpu->hybrid && strcmp(cpu->unit, "cpu_core") != 0 ? WARNING : GOOD,
		  cpu->hybrid ? "this is a hybrid, and the CPU is %s, with its own events" :
				"all cores are alike",
		  cpu->unit);
	suggest_fix(c,
		    "for a P-core, choose from: cat /sys/bus/event_source/devices/cpu_core/cpus");
}

/* Why the module last refused to load, if the kernel log can be read and says so. */
static bool find_refusal(struct buffer *reason)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[2048];

	for (ssize_t got;
	     log >= 0 && ((got = read(log, record, sizeof(record) - 1)) > 0 || errno == EPIPE);) {
		const char *words;

		record[MAX(got, 0)] = 0;
		record[strcspn(record, "\n")] = 0;
		words = strstr(record, ";rawpmu: not loaded: ");
		if (!words)
			continue;
		buffer_free(reason);
		buffer_add(reason, "%s", words + strlen(";rawpmu: not loaded: "));
	}
	if (log >= 0)
		close(log);
	return reason->length;
}

static bool needs_signature(void)
{
	char lockdown[128], enforced[8];

	read_setting(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	read_setting(enforced, sizeof(enforced), "/sys/module/module/parameters/sig_enforce");
	return (*lockdown && !strstr(lockdown, "[none]")) || *enforced == 'Y';
}

static void check_module(struct checks *c)
{
	SCOPED_BUFFER(reason);

	if (!access("/sys/module/rawpmu", F_OK)) {
		add_check(c, "module", GOOD, "loaded");
	} else if (find_refusal(&reason)) {
		add_check(c, "module", BAD, "it refused to load: %s", buffer_text(&reason));
		suggest_fix(c, "deal with that, and then: sudo modprobe rawpmu");
	} else if (needs_signature()) {
		add_check(c, "module", BAD,
			  "not loaded, and this kernel takes only signed modules (Secure Boot or "
			  "lockdown). DKMS signs it, "
			  "with a key that you must enrol and confirm at the next boot");
		suggest_fix(c, "sudo mokutil --import /var/lib/dkms/mok.pub && sudo reboot");
	} else {
		add_check(c, "module", BAD, "not loaded");
		suggest_fix(c, "sudo modprobe rawpmu, or from a checkout: make kmod && sudo insmod "
			       "build/rawpmu.ko");
	}
}

static void check_device(struct checks *c)
{
	struct stat device;

	if (access("/sys/module/rawpmu", F_OK))
		return;
	if (stat(RAWPMU_DEVICE, &device)) {
		add_check(c, "device", BAD,
			  "the module is loaded, but " RAWPMU_DEVICE
			  " is not here, as in a container");
		suggest_fix(c, "docker run --device " RAWPMU_DEVICE " ...");
	} else if (access(RAWPMU_DEVICE, R_OK | W_OK)) {
		add_check(c, "device", BAD, "you may not open " RAWPMU_DEVICE);
		suggest_fix(c, "%ssudo usermod -aG rawpmu $USER, and log in again",
			    device.st_gid ?
				    "" :
				    "sudo groupadd -rf rawpmu && sudo chgrp rawpmu " RAWPMU_DEVICE
				    " && ");
	} else {
		add_check(c, "device", device.st_mode & S_IRWXO ? WARNING : GOOD,
			  "%s may open " RAWPMU_DEVICE,
			  device.st_mode & S_IRWXO ? "everyone" : "you");
		suggest_fix(c, "sudo chmod 0660 " RAWPMU_DEVICE);
	}
}

static void check_perf(struct checks *c)
{
	long paranoid = read_number_setting(2, "/proc/sys/kernel/perf_event_paranoid"), setting;
	SCOPED_TEXT(path, format_text("/sys/bus/event_source/devices/%s/rdpmc",
				      c->cpu.hybrid ? c->cpu.unit : "cpu"));

	setting = read_number_setting(-1, path);
	if (c->cpu.gp) {
		add_check(c, "rdpmc",
			  setting < 0 ? UNKNOWN :
			  setting     ? GOOD :
					BAD,
			  setting < 0 ? "only root can read the setting" :
			  setting     ? "allowed (setting %ld)" :
					"switched off (setting %ld)",
			  setting);
		suggest_fix(c, "echo 1 | sudo tee %s", path);
	}
	add_check(c, "perf", paranoid <= 2 || perf_may_count_kernel() ? GOOD : WARNING,
		  "kernel.perf_event_paranoid is %ld; stat, profile and the perf backend need 2 or "
		  "less, or CAP_PERFMON",
		  paranoid);
	suggest_fix(c, "sudo sysctl kernel.perf_event_paranoid=2");
}

static void check_watchdog(struct checks *c)
{
	struct cpu_mask watched, online = online_cpus();
	bool on = read_number_setting(0, "/proc/sys/kernel/nmi_watchdog") &&
		  mask_read("/proc/sys/kernel/watchdog_cpumask", &watched) &&
		  mask_has(&watched, c->cpu.number);
	char *rest;

	add_check(c, "watchdog", on ? BAD : GOOD, "the NMI watchdog is %s this CPU",
		  on ? "on" : "off");
	if (!on)
		return;
	CPU_AND_S(sizeof(watched), watched.sets, watched.sets, online.sets);
	CPU_CLR_S(c->cpu.number, sizeof(watched), watched.sets);
	rest = mask_text(&watched);
	suggest_fix(c,
		    *rest ? "sudo sysctl kernel.watchdog_cpumask=%s" :
			    "sudo sysctl kernel.nmi_watchdog=0%s",
		    rest);
	free(rest);
}

/* The process whose descriptor holds the claim on @cpu, or 0 if none is visible to this user. */
static long find_owner(int cpu)
{
	char wanted[32], *text;
	long owner = 0;
	glob_t files;

	snprintf(wanted, sizeof(wanted), "rawpmu-cpu:\t%d\n", cpu);
	if (glob("/proc/[0-9]*/fdinfo/*", 0, NULL, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc && !owner; i++) {
		if (!read_text_file(files.gl_pathv[i], 4096, &text, NULL) && strstr(text, wanted))
			owner = strtol(files.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		free(text);
	}
	globfree(&files);
	return owner;
}

/* Returns whether a session holds the CPU. */
static bool check_owner(struct checks *c)
{
	struct cpu_mask claimed;
	char name[32];
	long owner;

	if (!mask_read(RAWPMU_SYSFS "/claimed_cpus", &claimed) ||
	    !mask_has(&claimed, c->cpu.number)) {
		add_check(c, "owner", GOOD, "no session holds this CPU");
		return false;
	}
	owner = find_owner(c->cpu.number);
	read_setting(name, sizeof(name), "/proc/%ld/comm", owner);
	add_check(c, "owner", BAD,
		  owner ? "process %ld (%s) holds this CPU" :
			  "another user's process holds this CPU",
		  owner, name);
	suggest_fix(c,
		    owner ? "choose another CPU, or: kill %ld" :
			    "choose another CPU, or see who: sudo rawpmu doctor",
		    owner);
	return true;
}

static uint32_t select_msr(const struct cpu *cpu, unsigned int counter)
{
	if (cpu_is(cpu, ON_AMD))
		return cpu->version ? 0xc0010200 + 2 * counter : 0xc0010000 + counter;
	return cpu->version >= 6 ? 0x1901 + 4 * counter : 0x186 + counter;
}

/* perf enables the interrupt of every counter that it uses, so one without it is not perf's. */
static void list_held_counters(const struct cpu *cpu, int msrs, struct buffer *held)
{
	enum { SELECT_INTERRUPT = 1 << 20, SELECT_ENABLE = 1 << 22 };
	enum { FIXED_CONTROL_MSR = 0x38d, FIXED_MODES = 3, FIXED_INTERRUPT = 8 };
	uint64_t value;

	for_each_bit(i, cpu->gp)
		if (pread(msrs, &value, sizeof(value), select_msr(cpu, i)) == sizeof(value) &&
		    (value & (SELECT_ENABLE | SELECT_INTERRUPT)) == SELECT_ENABLE)
			buffer_add(held, " gp%d", (int)i);
	for_each_bit(i, cpu->fixed)
		if (pread(msrs, &value, sizeof(value), FIXED_CONTROL_MSR) == sizeof(value) &&
		    value >> 4 * i & FIXED_MODES && !(value >> 4 * i & FIXED_INTERRUPT))
			buffer_add(held, " fixed%d", (int)i);
}

static void check_firmware(struct checks *c)
{
	const struct cpu *cpu = &c->cpu;
	SCOPED_TEXT(path, format_text("/dev/cpu/%d/msr", cpu->number));
	int msrs = open(path, O_RDONLY | O_CLOEXEC);
	SCOPED_BUFFER(held);
	bool blocks_claim;

	if (msrs < 0) {
		add_check(c, "firmware", UNKNOWN,
			  "seeing which counters firmware holds needs root and the msr module");
		suggest_fix(c, "sudo modprobe msr && sudo rawpmu doctor --cpu %d", cpu->number);
		return;
	}
	list_held_counters(cpu, msrs, &held);
	close(msrs);
	if (!held.length) {
		add_check(c, "firmware", GOOD, "it holds no counter");
		return;
	}
	/* The module needs counter 0 to claim an AMD CPU. */
	blocks_claim = cpu_is(cpu, ON_AMD) && strstr(buffer_text(&held), " gp0");
	add_check(c, "firmware", blocks_claim ? BAD : WARNING,
		  "firmware or another tool is using:%s", buffer_text(&held));
	suggest_fix(c, "turn off processor power and utilisation monitoring in: sudo systemctl "
		       "reboot --firmware-setup");
}

static void check_tables(struct checks *c)
{
	struct catalog catalog;

	catalog_init(&catalog, &c->cpu);
	if (catalog_table(&catalog)->event_count)
		add_check(c, "event-tables", GOOD, "%s", catalog.table.directory);
	else
		add_check(c, "event-tables", WARNING, "only built-in events work, because %s",
			  catalog.problem.text);
	suggest_fix(c, "make events, in the checkout");
	catalog_free(&catalog);
}

void check_access(struct checks *c)
{
	check_pmu(c);
	check_module(c);
	check_device(c);
	check_perf(c);
	check_watchdog(c);
	/* A session's counters would look like firmware's, and reading them would interrupt it. */
	if (!check_owner(c) && c->cpu.gp)
		check_firmware(c);
	check_tables(c);
}
