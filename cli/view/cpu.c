// SPDX-License-Identifier: MIT
#include "view/cpu.h"
#include "os/host.h"
#include "view/text.h"

#include <stdlib.h>
#include <string.h>

void print_cpu_type(FILE *out, const struct host *host, size_t index)
{
	const struct cpu *cpu = &host->cpus[index];
	const char *brand = cpu->emulated ? "emulated" : cpu->brand;
	struct cpu_mask alike = { 0 };
	char *numbers;

	for (size_t i = index; i < host->count; i++)
		if (cpu_same_type(&host->cpus[i], cpu))
			mask_add(&alike, host->cpus[i].number);
	numbers = mask_text(&alike);
	print_safely(out, "CPU%s %s: %s%s%s, family %u model %#x stepping %u%s%s\n",
		     strpbrk(numbers, ",-") ? "s" : "", numbers, uarch_name(cpu->uarch),
		     cpu->hybrid ? ", " : "", cpu->hybrid ? cpu->unit : "", cpu->family, cpu->model,
		     cpu->stepping, *brand ? ", " : "", brand);
	free(numbers);
}

void json_cpu_members(struct json *json, const struct cpu *cpu)
{
	json_count(json, "cpu", cpu->number);
	json_string(json, "vendor", cpu->vendor);
	json_string(json, "brand", cpu->brand);
	json_count(json, "family", cpu->family);
	json_count(json, "model", cpu->model);
	json_count(json, "stepping", cpu->stepping);
	json_string(json, "microarchitecture", uarch_name(cpu->uarch));
	json_string(json, "core_type", cpu->hybrid ? cpu->unit : NULL);
	json_bool(json, "emulated", cpu->emulated);
}
