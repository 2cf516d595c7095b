// SPDX-License-Identifier: MIT
/*
 * Reads what `cpuid -r` prints:
 *
 *	CPU 0:
 *	   0x00000000 0x00: eax=0x00000016 ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69
 */
#include "common/cpu/dump.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

struct reader {
	struct cpu *cpus;
	size_t count;
	struct cpuid_leaves leaves;
	bool in_cpu; /* a heading or a row of the current CPU has been read */
	int number;
	unsigned int line;
};

static int finish_cpu(struct reader *r, struct rawpmu_error *error)
{
	struct cpu cpu;

	if (!r->in_cpu)
		return 0;
	if (!cpuid_leaf(&r->leaves, 0, 0)->ebx || !cpuid_leaf(&r->leaves, 1, 0)->eax)
		return fail(error, EINVAL, "the CPU that ends at line %u lacks leaf 0 or 1",
			    r->line);
	/* Without this check, a truncated dump would look like a CPU with fewer counters. */
	if (!cpuid_leaf(&r->leaves, LEAF_EXTENDED, 0)->eax)
		return fail(error, EINVAL,
			    "the CPU that ends at line %u lacks leaf 0x80000000: "
			    "the dump is cut short",
			    r->line);
	if (r->count == DUMP_MAX_CPUS)
		return fail(error, E2BIG, "more than the limit of %d CPUs", DUMP_MAX_CPUS);
	cpu_decode(&r->leaves, r->number, &cpu);
	if (!array_push(r->cpus, r->count, cpu))
		return out_of_memory(error);
	memset(&r->leaves, 0, sizeof(r->leaves));
	return 0;
}

/* A heading is "CPU 3:", or just "CPU:" from `cpuid -1`. */
static bool parse_heading(char *line, int *number)
{
	size_t length = strlen(line);
	uint64_t value = 0;

	if (!has_prefix(line, "cpu") || line[length - 1] != ':')
		return false;
	line[length - 1] = 0;
	line = trim(line + 3);
	if (*line && (!parse_unsigned(line, 10, &value) || value > INT32_MAX))
		return false;
	*number = (int)value;
	return true;
}

static bool parse_row(char *line, struct cpuid_leaves *leaves)
{
	static const char *const labels[] = { "", "", "eax=", "ebx=", "ecx=", "edx=" };
	static const char separators[] = " \t:\xc2\xa0";
	struct cpuid_registers *registers;
	uint64_t values[ARRAY_SIZE(labels)];
	char *rest, *word = strtok_r(line, separators, &rest);

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (!word || !has_prefix(word, labels[i]) ||
		    !parse_unsigned(word + strlen(labels[i]), 16, &values[i]) ||
		    values[i] > UINT32_MAX)
			return false;
		word = strtok_r(NULL, separators, &rest);
	}
	registers = cpuid_leaf(leaves, values[0], values[1]);
	if (registers)
		*registers = (struct cpuid_registers){ values[2], values[3], values[4], values[5] };
	return !word;
}

static int read_line(struct reader *r, char *line, struct rawpmu_error *error)
{
	int number, result = 0;

	if (!*line || *line == '#')
		return 0;
	if (parse_heading(line, &number)) {
		result = finish_cpu(r, error);
		r->number = number;
	} else if (!parse_row(line, &r->leaves)) {
		return fail(error, EINVAL, "line %u is not what `cpuid -r` prints", r->line);
	}
	r->in_cpu = true;
	return result;
}

int cpu_parse_dump(char *text, struct cpu **cpus, size_t *count, struct rawpmu_error *error)
{
	struct reader r = { 0 };
	int result = 0;

	while (*text && !result) {
		char *line = text, *end = line + strcspn(line, "\r\n");

		text = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
		*end = 0;
		r.line++;
		result = read_line(&r, trim(line), error);
	}
	if (!result)
		result = finish_cpu(&r, error);
	if (!result && !r.count)
		result = fail(error, EINVAL, "it describes no CPU; make one with `cpuid -r`");
	if (result) {
		free(r.cpus);
		return result;
	}
	*cpus = r.cpus;
	*count = r.count;
	return 0;
}
