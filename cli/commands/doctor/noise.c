// SPDX-License-Identifier: MIT
#include "commands/doctor/noise.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/cpu_mask.h"
#include "os/memory.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu"
#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/enabled"

static bool file_lists_cpu(const char *path, int cpu)
{
	struct cpu_mask mask;

	return mask_read(path, &mask) && mask_has(&mask, cpu);
}

static void check_sibling(struct checks *c)
{
	char *path = format_text(CPUS "/cpu%d/topology/thread_siblings_list", c->cpu.number);
	int sibling = 0;
	struct cpu_mask siblings;

	mask_read(path, &siblings);
	free(path);
	while (sibling < MAX_CPUS && (sibling == c->cpu.number || !mask_has(&siblings, sibling)))
		sibling++;
	add_check(c, "sibling", sibling < MAX_CPUS ? WARNING : GOOD,
		  sibling < MAX_CPUS ? "CPU %d shares this core, its caches and its predictors" :
				       "no other thread of this core is online",
		  sibling);
	suggest_fix(c, "echo 0 | sudo tee " CPUS "/cpu%d/online", sibling);
}

static void check_isolation(struct checks *c)
{
	int cpu = c->cpu.number;
	bool isolated = file_lists_cpu(CPUS "/isolated", cpu) ||
			file_lists_cpu("/sys/fs/cgroup/cpuset.cpus.isolated", cpu);
	bool tickless = file_lists_cpu(CPUS "/nohz_full", cpu);

	add_check(c, "isolation", isolated ? GOOD : WARNING, "the scheduler %s other tasks here",
		  isolated ? "puts no" : "may put");
	suggest_fix(
		c,
		"add isolcpus=%d to GRUB_CMDLINE_LINUX, and then: sudo update-grub && sudo reboot",
		cpu);
	add_check(c, "tick", tickless ? GOOD : WARNING, "the timer tick %s a lone task",
		  tickless ? "stops for" : "interrupts even");
	suggest_fix(
		c,
		"add nohz_full=%d to GRUB_CMDLINE_LINUX, and then: sudo update-grub && sudo reboot",
		cpu);
}

static void check_interrupts(struct checks *c)
{
	struct cpu_mask others = online_cpus();
	unsigned int count = 0;
	char *list;
	glob_t files;

	if (glob("/proc/irq/*/effective_affinity_list", 0, NULL, &files)) {
		add_check(c, "interrupts", UNKNOWN,
			  "/proc/irq does not say where device interrupts go");
		return;
	}
	for (size_t i = 0; i < files.gl_pathc; i++)
		count += file_lists_cpu(files.gl_pathv[i], c->cpu.number);
	globfree(&files);
	CPU_CLR_S(c->cpu.number, sizeof(others), others.sets);
	list = mask_text(&others);
	add_check(c, "interrupts", count ? WARNING : GOOD,
		  "device interrupts that go to this CPU: %u", count);
	suggest_fix(
		c,
		"sudo systemctl stop irqbalance; echo %s | sudo tee /proc/irq/*/smp_affinity_list",
		list);
	free(list);
}

static void check_huge_pages(struct checks *c)
{
	char choices[64];
	bool always = read_setting(choices, sizeof(choices), HUGE_PAGES) &&
		      strstr(choices, "[always]");

	add_check(
		c, "huge-pages", always ? WARNING : GOOD, "%s",
		always ?
			"khugepaged merges any process's pages, and interrupts every CPU to do it" :
			"khugepaged leaves alone the processes that do not ask for it");
	suggest_fix(c, "echo madvise | sudo tee " HUGE_PAGES);
}

static void check_frequency(struct checks *c)
{
	long no_turbo = read_number_setting(-1, CPUS "/intel_pstate/no_turbo"),
	     boost = read_number_setting(-1, CPUS "/cpufreq/boost");
	bool turbo = !no_turbo || boost == 1, known = no_turbo >= 0 || boost >= 0;
	char governor[64];

	read_setting(governor, sizeof(governor), CPUS "/cpu%d/cpufreq/scaling_governor",
		     c->cpu.number);
	add_check(c, "governor",
		  !*governor			  ? UNKNOWN :
		  strcmp(governor, "performance") ? WARNING :
						    GOOD,
		  "%s", *governor ? governor : "the kernel does not control the frequency");
	if (*governor)
		suggest_fix(c,
			    "echo performance | sudo tee " CPUS "/cpu%d/cpufreq/scaling_governor",
			    c->cpu.number);
	add_check(c, "turbo",
		  !known ? UNKNOWN :
		  turbo	 ? WARNING :
			   GOOD,
		  !known ? "the kernel does not control it" :
		  turbo	 ? "on, so times vary with load and heat; cycles do not" :
			   "off");
	if (known)
		suggest_fix(c, no_turbo >= 0 ? "echo 1 | sudo tee " CPUS "/intel_pstate/no_turbo" :
					       "echo 0 | sudo tee " CPUS "/cpufreq/boost");
}

/* The kernel takes the TSC off its list of clock sources once it has caught it drifting. */
static void check_tsc(struct checks *c)
{
	char sources[256];
	bool trusted =
		!read_setting(
			sources, sizeof(sources),
			"/sys/devices/system/clocksource/clocksource0/available_clocksource") ||
		is_listed(sources, ' ', "tsc");

	add_check(c, "tsc", trusted && c->cpu.invariant_tsc ? GOOD : WARNING, "%s",
		  !trusted ? "the kernel has marked it unstable, so times may be wrong" :
		  c->cpu.invariant_tsc ?
			     "invariant and stable" :
			     "CPUID does not promise a constant rate, so times may be wrong");
	suggest_fix(c, trusted && c->cpu.hypervisor ?
			       "qemu-system-x86_64 -cpu host,+invtsc" :
			       "judge by cycles, and see why: sudo dmesg | grep -i tsc");
}

void check_noise(struct checks *c)
{
	check_sibling(c);
	check_isolation(c);
	check_interrupts(c);
	check_huge_pages(c);
	check_frequency(c);
	check_tsc(c);
}
