// SPDX-License-Identifier: MIT
/* What could keep the module, or perf, from counting on a CPU. */
#include "view/findings.h"
#include "probe/backends/perf_event.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "rawpmu_device.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void check_pmu(struct checks *c)
{
	const struct cpu *cpu = &c->cpu;

	if (!cpu->gp) {
		found(c, "pmu", BAD, "no PMU: %s",
		      cpu->hypervisor ? "the hypervisor hides it, so only time can be measured" :
					"this CPU has none that rawpmu supports");
		fix(c, "use bare metal, or pass the PMU to the guest: qemu-system-x86_64 -cpu "
		       "host,pmu=on");
	} else if (cpu->hypervisor) {
		found(c, "pmu", WARNING, "the PMU is %s",
		      cpu->emulated ? "emulated" :
				      "virtual: reads may trap, and counts may be wrong");
		fix(c, "rawpmu selftest --cpu %d", cpu->number);
	} else {
		found(c, "pmu", GOOD, "%d programmable and %d fixed counters",
		      __builtin_popcount(cpu->gp), __builtin_popcount(cpu->fixed));
	}
	found(c, "core-type", cpu->hybrid && strcmp(cpu->unit, "cpu_core") != 0 ? WARNING : GOOD,
	      cpu->hybrid ? "this is a hybrid, and the CPU is %s, with its own events" :
			    "all cores are alike",
	      cpu->unit);
	fix(c, "for a P-core, choose from: cat /sys/bus/event_source/devices/cpu_core/cpus");
}

/* The module's last word in the kernel log, where that can be read. */
static bool find_refusal(char *reason, size_t size)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[2048];

	*reason = 0;
	for (ssize_t got;
	     log >= 0 && ((got = read(log, record, sizeof(record) - 1)) > 0 || errno == EPIPE);) {
		const char *words;

		record[MAX(got, 0)] = 0;
		record[strcspn(record, "\n")] = 0;
		words = strstr(record, ";rawpmu: not loaded: ");
		if (words)
			copy_text(reason, size, words + strlen(";rawpmu: not loaded: "));
	}
	if (log >= 0)
		close(log);
	return *reason;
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
	char reason[256];

	if (!access("/sys/module/rawpmu", F_OK)) {
		found(c, "module", GOOD, "loaded");
	} else if (find_refusal(reason, sizeof(reason))) {
		found(c, "module", BAD, "it refused to load: %s", reason);
		fix(c, "deal with that, and then: sudo modprobe rawpmu");
	} else if (needs_signature()) {
		found(c, "module", BAD,
		      "not loaded, and this kernel takes only signed modules (Secure Boot or "
		      "lockdown). DKMS signs it, "
		      "with a key that you must enrol and confirm at the next boot");
		fix(c, "sudo mokutil --import /var/lib/dkms/mok.pub && sudo reboot");
	} else {
		found(c, "module", BAD, "not loaded");
		fix(c, "sudo modprobe rawpmu, or from a checkout: make kmod && sudo insmod "
		       "build/rawpmu.ko");
	}
}

static void check_device(struct checks *c)
{
	struct stat device;

	if (access("/sys/module/rawpmu", F_OK))
		return;
	if (stat(RAWPMU_DEVICE, &device)) {
		found(c, "device", BAD,
		      "the module is loaded, but " RAWPMU_DEVICE " is not here, as in a container");
		fix(c, "docker run --device " RAWPMU_DEVICE " ...");
	} else if (access(RAWPMU_DEVICE, R_OK | W_OK)) {
		found(c, "device", BAD, "you may not open " RAWPMU_DEVICE);
		fix(c, "%ssudo usermod -aG rawpmu $USER, and log in again",
		    device.st_gid ? "" :
				    "sudo groupadd -rf rawpmu && sudo chgrp rawpmu " RAWPMU_DEVICE
				    " && ");
	} else {
		found(c, "device", device.st_mode & S_IRWXO ? WARNING : GOOD,
		      "%s may open " RAWPMU_DEVICE, device.st_mode & S_IRWXO ? "everyone" : "you");
		fix(c, "sudo chmod 0660 " RAWPMU_DEVICE);
	}
}

static void check_perf(struct checks *c)
{
	long paranoid = read_number_setting(2, "/proc/sys/kernel/perf_event_paranoid"), setting;
	char path[96];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/rdpmc",
		 c->cpu.hybrid ? c->cpu.unit : "cpu");
	setting = read_number_setting(-1, path);
	if (c->cpu.gp) {
		found(c, "rdpmc",
		      setting < 0 ? UNKNOWN :
		      setting	  ? GOOD :
				    BAD,
		      setting < 0 ? "only root can read the setting" :
		      setting	  ? "allowed (setting %ld)" :
				    "switched off (setting %ld)",
		      setting);
		fix(c, "echo 1 | sudo tee %s", path);
	}
	found(c, "perf", paranoid <= 2 || perf_may_count_kernel() ? GOOD : WARNING,
	      "kernel.perf_event_paranoid is %ld; stat, profile and the perf backend need 2 or "
	      "less, or CAP_PERFMON",
	      paranoid);
	fix(c, "sudo sysctl kernel.perf_event_paranoid=2");
}

static void check_watchdog(struct checks *c)
{
	struct cpu_mask watched, online = online_cpus();
	bool on = read_number_setting(0, "/proc/sys/kernel/nmi_watchdog") &&
		  mask_read("/proc/sys/kernel/watchdog_cpumask", &watched) &&
		  mask_has(&watched, c->cpu.number);
	char *rest;

	found(c, "watchdog", on ? BAD : GOOD, "the NMI watchdog is %s this CPU", on ? "on" : "off");
	if (!on)
		return;
	CPU_AND_S(sizeof(watched), watched.sets, watched.sets, online.sets);
	CPU_CLR_S(c->cpu.number, sizeof(watched), watched.sets);
	rest = mask_text(&watched);
	fix(c,
	    *rest ? "sudo sysctl kernel.watchdog_cpumask=%s" :
		    "sudo sysctl kernel.nmi_watchdog=0%s",
	    rest);
	free(rest);
}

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

static bool check_owner(struct checks *c)
{
	struct cpu_mask claimed;
	char name[32];
	long owner;

	if (!mask_read(RAWPMU_SYSFS "/claimed_cpus", &claimed) ||
	    !mask_has(&claimed, c->cpu.number)) {
		found(c, "owner", GOOD, "no session holds this CPU");
		return false;
	}
	owner = find_owner(c->cpu.number);
	read_setting(name, sizeof(name), "/proc/%ld/comm", owner);
	found(c, "owner", BAD,
	      owner ? "process %ld (%s) holds this CPU" : "another user's process holds this CPU",
	      owner, name);
	fix(c,
	    owner ? "choose another CPU, or: kill %ld" :
		    "choose another CPU, or see who: sudo rawpmu doctor",
	    owner);
	return true;
}

/* perf asks for an interrupt on every counter, so one that runs without is firmware's. */
static void check_firmware(struct checks *c)
{
	const struct cpu *cpu = &c->cpu;
	bool amd = cpu_is(cpu, ON_AMD), modern = amd ? cpu->version : cpu->version >= 6;
	char *path = format_text("/dev/cpu/%d/msr", cpu->number), held[256] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t value;

	free(path);
	if (fd < 0) {
		found(c, "firmware", UNKNOWN,
		      "seeing which counters firmware holds needs root and the msr module");
		fix(c, "sudo modprobe msr && sudo rawpmu doctor --cpu %d", cpu->number);
		return;
	}
	for_each_bit(i, cpu->gp)
		if (pread(fd, &value, 8,
			  amd	 ? (modern ? 0xc0010200 + 2 * i : 0xc0010000 + i) :
			  modern ? 0x1901 + 4 * i :
				   0x186 + i) == 8 &&
		    value & BIT(22) && !(value & BIT(20)))
			append(held, sizeof(held), " gp%d", (int)i);
	for_each_bit(i, cpu->fixed)
		if (pread(fd, &value, 8, 0x38d) == 8 && value >> 4 * i & 3 && !(value >> 4 * i & 8))
			append(held, sizeof(held), " fixed%d", (int)i);
	close(fd);
	found(c, "firmware",
	      !*held			  ? GOOD :
	      amd && strstr(held, " gp0") ? BAD :
					    WARNING,
	      *held ? "firmware or another tool is using:%s" : "it holds no counter%s", held);
	fix(c, "turn off processor power and utilisation monitoring in: sudo systemctl reboot "
	       "--firmware-setup");
}

static void check_tables(struct checks *c)
{
	struct catalog catalog;

	catalog_init(&catalog, &c->cpu);
	if (catalog_table(&catalog)->event_count)
		found(c, "event-tables", GOOD, "%s", catalog.table.directory);
	else
		found(c, "event-tables", WARNING, "only built-in events work, because %s",
		      catalog.problem.text);
	fix(c, "make events, in the checkout");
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
