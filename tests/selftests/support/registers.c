// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static int msr_device(void)
{
	static int fd = -1;
	char path[32];

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", test_cpu());
	if (fd < 0)
		fd = open(path, O_RDWR | O_CLOEXEC);
	return fd;
}

uint64_t read_msr(uint32_t msr)
{
	uint64_t value;

	if (pread(msr_device(), &value, sizeof(value), msr) != sizeof(value))
		abort();
	return value;
}

void write_msr(uint32_t msr, uint64_t value)
{
	if (pwrite(msr_device(), &value, sizeof(value), msr) != sizeof(value))
		abort();
}

uint32_t select_msr(unsigned int counter)
{
	if (is_amd())
		return this_cpu()->version ? 0xc0010200 + 2 * counter : 0xc0010000 + counter;
	return this_cpu()->version >= 6 ? 0x1901 + 4 * counter : 0x186 + counter;
}

uint32_t count_msr(unsigned int counter)
{
	if (is_amd())
		return select_msr(counter) + (this_cpu()->version ? 1 : 4);
	return this_cpu()->version >= 6 ? 0x1900 + 4 * counter : 0xc1 + counter;
}

struct registers save_registers(void)
{
	const struct cpu *cpu = this_cpu();
	struct registers saved = { 0 };
	uint64_t *next = saved.values;

	/* perf leaves the placeholder's event in its select, disabled. */
	for_each_bit(counter, cpu->gp)
		*next++ = read_msr(select_msr(counter)) &
			  (is_amd() && !counter ? SELECT_ENABLE : ~0ULL);
	if (cpu->fixed)
		*next++ = read_msr(FIXED_CONTROL);
	for (uint32_t msr = 0x1a6;
	     cpu_is(cpu, FROM(HASWELL, LION_COVE) | FROM(GOLDMONT, SKYMONT)) && msr <= 0x1a7; msr++)
		*next++ = read_msr(msr);
	if (cpu_is(cpu, FROM(SKYLAKE, LION_COVE)))
		*next = read_msr(0x3f7);
	return saved;
}
