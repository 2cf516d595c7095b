/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTEST_SUPPORT_H
#define SELFTEST_SUPPORT_H

#include "common/cpu/cpu.h"
#include "rawpmu_device.h"
#include "common/support/switch_away.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <rawpmu.h>
#include <unistd.h>

#define SELECT_USER BIT(16)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)
#define FIXED_CONTROL 0x38d

enum { NOBODY = 65534, RUNS = 41, MSR_NAMES = 96 };

/* The last CPU, since the NMI watchdog may have the first. */
int test_cpu(void);
int other_cpu(void);
void move_to(int cpu);
/* Pins the thread to test_cpu(), and describes that. */
const struct cpu *this_cpu(void);
bool is_amd(void);
bool has_module(void);

struct rawpmu *open_on(int cpu, const char *backend, const char *events,
		       struct rawpmu_error *error);
int perf_event(uint64_t config, pid_t pid, int cpu, bool pinned, bool disabled);
int64_t perf_value(int fd);
/* Whether rdpmc runs, and does not fault. */
bool rdpmc_works(void);
bool write_file(const char *path, const char *text);
/* Returns the child's exit status, or 128 and the signal that killed it. */
int reap(pid_t child);
/* Drops root, and keeps only this group. */
bool become_nobody(gid_t group);

/*
 * In the lab every value must be the same. Hardware overcounts now and then, so there it is the
 * mode.
 */
int64_t agreed_value(const int64_t *values, int count);

/* registers.c, through /dev/cpu/N/msr on test_cpu() */
struct registers {
	uint64_t values[MSR_NAMES];
};

uint64_t read_msr(uint32_t msr);
void write_msr(uint32_t msr, uint64_t value);
uint32_t select_msr(unsigned int counter);
uint32_t count_msr(unsigned int counter);
/* The selects, the fixed counters' control and the extra MSRs. */
struct registers save_registers(void);

#endif
