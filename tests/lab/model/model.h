/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A strict model of Intel's and AMD's PMUs. Only plugin.c knows of QEMU. */
#ifndef LAB_MODEL_H
#define LAB_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n) (1ULL << (n))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

enum { MAX_CPUS = 16, MAX_GP = 16, MAX_FIXED = 8, COUNTERS = MAX_GP + MAX_FIXED };
enum { MAX_SOCKETS = 2, CONTROLLERS = 2 }; /* of memory, in each socket */
enum level { USER, KERNEL, LEVELS };

/* profile.c */

enum core_kind {
	CORE_NONE,
	CORE_ARCH, /* an Intel core of which only the architectural events are known */
	CORE_BROADWELL,
	CORE_SKYLAKE,
	CORE_GOLDEN_COVE,
	CORE_LION_COVE,
	CORE_GRACEMONT,
	CORE_SKYMONT,
	CORE_K10,
	CORE_ZEN,
};

struct core_type {
	enum core_kind kind;
	uint64_t gp, fixed; /* masks of the counters that exist */
	uint64_t id; /* CPUID leaf 0x1a */
	uint64_t slots; /* issue width */
};

struct profile {
	struct core_type types[2]; /* on a hybrid, odd CPUs are of the second type */
	uint64_t version, width;
	uint64_t full_width, leaf23, force_abort, weak_lfence, modelled_tsc, shared_tsc;
	uint64_t faulty; /* the counters that have the next five faults; fixed ones from bit 16 */
	uint64_t percent; /* of each event that they count */
	uint64_t spares_perf; /* .percent applies only to a counter that asks for no interrupt */
	uint64_t skew, jitter; /* a long span gains so many, and at random up to so many more */
	uint64_t freezes; /* they stop at a context switch, until they are given another event */
	uint64_t filtered; /* the event and unit mask for which a hypervisor counts nothing */
	uint64_t leaky; /* the event and unit mask that count data cache misses as well */
	uint64_t absent; /* CPUID leaf 0xa's EBX: the architectural events that count nothing */
	uint64_t ignored; /* bits of an event select that a write drops without a fault */
	uint64_t trap; /* cycles that an rdpmc takes */
	uint64_t socket_cpus; /* how many share an uncore; 0 if there is none */
	const char *log;
};

extern struct profile profile;

bool profile_set(const char *argument);
bool is_amd(void);
bool is_hybrid(void);
void violation(unsigned int cpu, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* core.c: what the code that runs does to a small core */

struct tallies {
	uint64_t instructions, branches, mispredicts;
	uint64_t loads, stores, l1d_load_misses, l1d_store_misses, l1i_misses;
	uint64_t llc_load_misses, llc_store_misses, llc_code_misses;
	uint64_t dtlb_load_misses, dtlb_store_misses;
	uint64_t trap_cycles;
	uint64_t memory_reads[CONTROLLERS], memory_writes[CONTROLLERS]; /* in lines */
};

struct core;

struct core *core_new(void);
void core_fetch(struct core *core, struct tallies *tallies, uint64_t first, uint64_t last);
void core_access(struct core *core, struct tallies *tallies, uint64_t address, bool store);
void core_conditional(struct core *core, struct tallies *tallies, unsigned int at, bool taken);
void core_indirect(struct core *core, struct tallies *tallies, unsigned int at, unsigned int to);

/* events.c: what an event selection counts */

enum signal {
	SIG_NOTHING,
	SIG_CYCLES,
	SIG_INSTRUCTIONS,
	SIG_BRANCHES,
	SIG_MISPREDICTS,
	SIG_LOADS,
	SIG_STORES,
	SIG_ACCESSES,
	SIG_L1D_MISSES,
	SIG_L1D_LOAD_MISSES,
	SIG_L1I_MISSES,
	SIG_LLC_REFERENCES,
	SIG_LLC_MISSES,
	SIG_LLC_LOAD_MISSES,
	SIG_LLC_DATA_HITS,
	SIG_LLC_DATA_MISSES,
	SIG_MISS_CYCLES,
	SIG_LOAD_MISS_CYCLES,
	SIG_LLC_LOAD_MISS_CYCLES,
	SIG_DTLB_MISSES,
	SIG_DTLB_LOAD_MISSES,
	SIG_FRONTEND_STALLS,
	SIG_MEMORY_STALLS,
	SIG_DRAM_STALLS,
	SIG_SLOTS,
	SIG_FRONTEND_SLOTS,
	SIG_WASTED_SLOTS,
	SIG_BACKEND_SLOTS,
	SIG_MEMORY_SLOTS,
	SIG_ISSUED,
};

enum signal select_signal(const struct core_type *type, uint64_t select);
bool is_event(uint64_t select, uint64_t event);
enum signal fixed_signal(unsigned int index);
uint64_t counters_for(const struct core_type *type, uint64_t select);
uint64_t cycles_total(const struct tallies *tallies, enum level level);
uint64_t signal_total(enum signal signal, const struct tallies *tallies, enum level level,
		      uint64_t slots);

/* counters.c */

#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)

struct counter {
	uint64_t count;
	uint64_t seen[LEVELS]; /* the signal's total when it was last added to the count */
	uint64_t last_read; /* by rdpmc */
	uint64_t event; /* its select, less the enable bit */
	enum signal signal;
	bool counts[LEVELS], interrupts, frozen;
};

enum { OFFCORE_0, OFFCORE_1, LOAD_LATENCY, FRONTEND, EXTRA_REGISTERS };

struct pmu {
	unsigned int cpu;
	const struct core_type *type;
	struct tallies tallies[LEVELS];
	struct counter counters[COUNTERS]; /* programmable, then fixed */
	uint64_t select[MAX_GP], fixed_control, global_control, status;
	uint64_t extra[EXTRA_REGISTERS], force_abort, decode_config;
	uint64_t headroom; /* cycles that can pass before an interrupt may be due */
	bool interrupt_due;
};

void pmu_settle(struct pmu *pmu);
void pmu_reconfigure(struct pmu *pmu);
void pmu_audit(const struct pmu *pmu);
bool pmu_read_counter(struct pmu *pmu, uint32_t index, uint64_t *value);
uint64_t counter_mask(void);

/* msr.c */

enum msr_result { MSR_NOT_OURS, MSR_DONE, MSR_MISSING, MSR_RESERVED_BITS };

enum msr_result msr_read(struct pmu *pmu, uint32_t msr, uint64_t *value);
enum msr_result msr_write(struct pmu *pmu, uint32_t msr, uint64_t value);

/* uncore.c */

void uncore_attach(const struct pmu *pmu);
void uncore_set_time(uint64_t ns);
enum msr_result uncore_msr_read(unsigned int cpu, uint32_t msr, uint64_t *value);
enum msr_result uncore_msr_write(unsigned int cpu, uint32_t msr, uint64_t value);
bool uncore_read_counter(unsigned int cpu, uint32_t index, uint64_t *value);
void uncore_audit(void);
void uncore_describe(uint32_t leaf, uint32_t *ebx, uint32_t *ecx);

/* cpuid.c: amends QEMU's answer, given as EAX, EBX, ECX and EDX */

void cpuid_amend(const struct core_type *type, uint32_t leaf, uint32_t subleaf, uint32_t r[4]);

/* decode.c */

enum { INT3 = 0xcc };

enum instruction {
	INSN_PLAIN,
	INSN_CONDITIONAL,
	INSN_INDIRECT,
	INSN_DIRECT, /* jumps, calls, returns and far transfers: always predicted */
	INSN_TRAP,
	INSN_REPEATED,
	INSN_RDMSR,
	INSN_WRMSR,
	INSN_RDPMC,
	INSN_RDTSC,
	INSN_CPUID,
	INSTRUCTION_KINDS
};

enum instruction decode(const uint8_t *bytes, size_t size);
/*
 * Whether QEMU may have translated this as int3. It reads the bytes again for a plugin, so while
 * the kernel patches its text they can be newer than the size, which is that of what it decoded.
 */
bool may_be_int3(const uint8_t *bytes, size_t size);
bool is_branch(enum instruction instruction);
/* True only of common instructions that can neither fault nor reach a device. */
bool always_completes(const uint8_t *bytes, size_t size, enum level level);

#endif
