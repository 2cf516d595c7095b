// SPDX-License-Identifier: MIT
#include "os/host.h"
#include "os/memory.h"
#include "os/messages.h"
#include "common/cpu/dump.h"
#include "common/support/file.h"

#include <stdio.h>

static void read_dump(const char *path, struct host *host)
{
	struct rawpmu_error error;
	char *text;

	if (read_text_file(strcmp(path, "-") ? path : "/dev/stdin", DUMP_MAX_BYTES, &text, &error))
		die(STATUS_USAGE, "%s", error.text);
	if (cpu_parse_dump(text, &host->cpus, &host->count, &error))
		die(STATUS_USAGE, "%s: %s", path, error.text);
	free(text);
}

/* Moving to a CPU to run CPUID disturbs its work, so only one CPU of each core type is visited. */
static void identify_all(struct host *host)
{
	struct cpu_mask online = online_cpus(), allowed = allowed_cpus(), alike = { 0 };
	struct cpu cpu;

	cpu_identify(&cpu);
	for (int number = 0; number < MAX_CPUS; number++) {
		char path[96];

		if (!mask_has(&online, number))
			continue;
		if (cpu.hybrid && !mask_has(&alike, number)) {
			if (!move_to_cpu(number))
				continue;
			cpu_identify(&cpu);
			snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/cpus",
				 cpu.unit);
			mask_read(path, &alike);
		}
		cpu.number = number;
		push(host->cpus, host->count, cpu);
	}
	if (cpu.hybrid)
		move_to(&allowed);
}

struct host host_describe(const char *dump, int only)
{
	struct host host = { 0 };

	if (dump)
		read_dump(dump, &host);
	else
		identify_all(&host);
	for (size_t i = 0; only != ANY_CPU && i < host.count; i++) {
		if (host.cpus[i].number != only)
			continue;
		host.cpus[0] = host.cpus[i];
		host.count = 1;
		return host;
	}
	if (only != ANY_CPU)
		die(STATUS_USAGE, "%s has no CPU %d", dump ? dump : "this host", only);
	return host;
}

bool first_of_type(const struct host *host, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (cpu_same_type(&host->cpus[i], &host->cpus[index]))
			return false;
	return true;
}
