// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins the model to QEMU's translator. Nothing is tallied until the guest has booted. */
#include "tests/lab/control.h"
#include "model.h"

#include <qemu-plugin.h>
#include <stdio.h>
#include <string.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

/* The plugin interface lacks these, so they are QEMU's own, which it exports for its modules. */
struct CPUState *qemu_get_cpu(int index);
void tcg_cpu_init_cflags(struct CPUState *cpu, bool parallel);
bool cpu_restore_state(struct CPUState *cpu, uintptr_t host_pc);
int64_t qemu_clock_get_ns(int clock);

enum { RAX, RBX, RCX, RDX, RIP, EFLAGS, CR2, CR4, REGISTERS };
enum {
	PAGE_OFFSET = 0xfff,
	LONGEST_INSTRUCTION = 15,
	KERNEL_SKID = 512, /* instructions between looks for an overflow in kernel mode */
	GUEST_CLOCK = 1, /* QEMU_CLOCK_VIRTUAL */
	SMI_COUNT = 0x34,
	FAULTING_MSR = 0x8ff, /* an x2APIC register that QEMU refuses with #GP */
};

struct vcpu {
	struct pmu pmu;
	struct core *core;
	uint64_t kernel_news; /* instructions << 32 | branches, not yet in the tallies */
	uint64_t user_deadline; /* in cycles */
	uint64_t last_branch; /* user mode's, until the next block shows where it went */
	uint64_t repeating; /* the end of the string instruction that ran last, until a block clears
			       it */
	uint64_t cpuid_pending;
	uint32_t leaf, subleaf, lab_answer;
	uint32_t msr_reads, msr_writes;
	uint64_t refused_msr;
	bool faulted;
	void *caller; /* the translated code that made the present callback */
	uint64_t next; /* the end of the instruction being emulated, from its block's page */
	struct qemu_plugin_register *registers[REGISTERS];
	GByteArray *buffer;
};

static qemu_plugin_id_t plugin;
static struct qemu_plugin_scoreboard *scoreboard;
static struct vcpu *vcpus[MAX_CPUS];
static bool started;
static uint32_t accesses_to_fault, smi_count_reads;

#define MODULES_START 0xffffffffa0000000 /* on the debug kernel, which is not moved at random */
#define FIELD(member) ((qemu_plugin_u64){ scoreboard, offsetof(struct vcpu, member) })

/* For any callback that may look at the kernel's tallies. */
static struct vcpu *up_to_date(unsigned int cpu)
{
	struct vcpu *v = vcpus[cpu];

	v->pmu.tallies[KERNEL].instructions += v->kernel_news >> 32;
	v->pmu.tallies[KERNEL].branches += (uint32_t)v->kernel_news;
	v->kernel_news = 0;
	return v;
}

static uint64_t get(struct vcpu *v, int which)
{
	uint64_t value = 0;

	g_byte_array_set_size(v->buffer, 0);
	qemu_plugin_read_register(v->registers[which], v->buffer);
	memcpy(&value, v->buffer->data, MIN(v->buffer->len, sizeof(value)));
	return value;
}

static GByteArray *buffer_of(struct vcpu *v, const void *bytes, size_t size)
{
	g_byte_array_set_size(v->buffer, 0);
	return g_byte_array_append(v->buffer, bytes, size);
}

static void put(struct vcpu *v, int which, uint64_t value)
{
	qemu_plugin_write_register(v->registers[which], buffer_of(v, &value, sizeof(value)));
}

static enum level level_of(uint64_t address)
{
	return address >> 63 ? KERNEL : USER;
}

static uint64_t user_cycles(const struct vcpu *v)
{
	return cycles_total(&v->pmu.tallies[USER], USER);
}

/* A message-signalled NMI stands in for the local APIC's performance-counter entry. */
static void deliver_overflow(struct vcpu *v)
{
	uint32_t nmi = 4 << 8;

	v->user_deadline = user_cycles(v) + v->pmu.headroom;
	if (!v->pmu.interrupt_due)
		return;
	v->pmu.interrupt_due = false;
	qemu_plugin_write_memory_hwaddr(0xfee00000 | v->pmu.cpu << 12,
					buffer_of(v, &nmi, sizeof(nmi)));
}

/*
 * QEMU reuses a block wherever its page is mapped, and RIP lags inside a block. So the page comes
 * from RIP, and an instruction's offset from the time of translation.
 */
static uint64_t address_of(struct vcpu *v, uint64_t offset)
{
	return (get(v, RIP) & ~(uint64_t)PAGE_OFFSET) + offset;
}

/*
 * Does not return. Inside a block, only the translated code knows how the arithmetic flags are
 * encoded, and setting the PC alone would leave them wrong.
 */
static void jump_to(struct vcpu *v, uint64_t pc)
{
	cpu_restore_state(qemu_get_cpu((int)v->pmu.cpu), (uintptr_t)v->caller);
	qemu_plugin_set_pc(pc);
}

static void skip(struct vcpu *v)
{
	deliver_overflow(v);
	jump_to(v, address_of(v, v->next));
}

static void answer(struct vcpu *v, uint64_t value)
{
	put(v, RAX, (uint32_t)value);
	put(v, RDX, value >> 32);
	skip(v);
}

/* A plugin cannot raise #GP, but it can hand QEMU a register that does. */
static void refuse_msr(struct vcpu *v)
{
	v->refused_msr = get(v, RCX);
	put(v, RCX, FAULTING_MSR);
}

/* Every interrupt reads the count of SMIs, so only the first such read is a step of a set-up. */
static bool injects_fault(struct vcpu *v)
{
	if (!accesses_to_fault || get(v, RIP) < MODULES_START ||
	    (get(v, RCX) == SMI_COUNT && smi_count_reads++) || --accesses_to_fault)
		return false;
	refuse_msr(v);
	return true;
}

static void emulate_rdmsr(struct vcpu *v)
{
	uint32_t msr = get(v, RCX);
	enum msr_result result;
	uint64_t value;

	v->msr_reads++;
	if (injects_fault(v))
		return;
	result = msr_read(&v->pmu, msr, &value);
	if (result == MSR_DONE)
		answer(v, value);
	if (result != MSR_NOT_OURS && started) {
		violation(v->pmu.cpu, "read of MSR %#x, which this CPU lacks", msr);
		refuse_msr(v);
	}
}

static void emulate_wrmsr(struct vcpu *v)
{
	uint32_t msr = get(v, RCX);
	uint64_t value = get(v, RDX) << 32 | (uint32_t)get(v, RAX);
	enum msr_result result;

	v->msr_writes++;
	if (injects_fault(v))
		return;
	result = msr_write(&v->pmu, msr, value);
	if (result == MSR_DONE)
		skip(v);
	if (result != MSR_NOT_OURS && started) {
		violation(v->pmu.cpu, "write of %#" PRIx64 " to MSR %#x, which %s", value, msr,
			  result == MSR_MISSING ? "this CPU lacks" : "sets reserved bits");
		refuse_msr(v);
	}
}

static void emulate_rdpmc(struct vcpu *v)
{
	uint32_t index = get(v, RCX);
	uint64_t value;

	/* Left to itself QEMU raises #GP without CR4.PCE, and #UD with it. */
	if (level_of(get(v, RIP)) == USER && !(get(v, CR4) & BIT(8)))
		return;
	if (pmu_read_counter(&v->pmu, index, &value) ||
	    uncore_read_counter(v->pmu.cpu, index, &value))
		answer(v, value);
	violation(v->pmu.cpu, "rdpmc of index %#x, which this CPU lacks", index);
}

static uint64_t all_cycles(const struct vcpu *v)
{
	return user_cycles(v) + cycles_total(&v->pmu.tallies[KERNEL], KERNEL);
}

/*
 * Time is then the cycles that this CPU has run, whatever the host was doing meanwhile. The CPUs
 * take turns, so a shared TSC is the sum of theirs. CPU 0 has the housekeeping, which takes no
 * time.
 */
static void emulate_user_rdtsc(struct vcpu *v)
{
	uint64_t sum = 0;

	for (int cpu = 1; profile.shared_tsc && cpu < qemu_plugin_num_vcpus(); cpu++)
		sum += all_cycles(vcpus[cpu]);
	answer(v, profile.shared_tsc ? sum : all_cycles(v));
}

/*
 * QEMU gives the time only at the end of a block, and rdmsr is not at one. So the memory's clock
 * moves when the kernel reads the TSC, which perf does before it touches a counter.
 */
static void on_kernel_rdtsc(unsigned int cpu, void *unused)
{
	uncore_set_time(qemu_clock_get_ns(GUEST_CLOCK));
}

static void register_callbacks(void *unused);

/*
 * QEMU drops a block just before the store that changes it, so another CPU can translate the old
 * bytes in between. After the kernel has patched its text, that leaves an int3 that is not there,
 * and an oops. Throw the blocks away, and try again.
 */
static void on_kernel_int3(unsigned int cpu, void *offset)
{
	struct vcpu *v = vcpus[cpu];
	uint64_t pc = address_of(v, (uintptr_t)offset);

	if (!qemu_plugin_read_memory_vaddr(pc, v->buffer, 1) || v->buffer->data[0] == INT3)
		return;
	qemu_plugin_reset(plugin, register_callbacks, NULL);
	v->caller = __builtin_return_address(0);
	jump_to(v, pc);
}

static uint32_t tally_of(const struct vcpu *v, enum lab_tally which)
{
	if (which == LAB_INSTRUCTIONS)
		return v->pmu.tallies[KERNEL].instructions;
	return which == LAB_MSR_READS ? v->msr_reads : v->msr_writes;
}

static void serve_request(struct vcpu *v, enum lab_request request)
{
	if (request == LAB_TALLY)
		v->lab_answer = tally_of(v, get(v, RBX));
	if (request == LAB_FAIL_MSR) {
		v->lab_answer = accesses_to_fault;
		accesses_to_fault = get(v, RBX);
		smi_count_reads = 0;
	}
	if (request == LAB_START && !started) {
		started = true;
		/* This also throws away every block that was translated without the tallies. */
		qemu_plugin_reset(plugin, register_callbacks, NULL);
	}
	if (request != LAB_AUDIT)
		return;
	for (int cpu = 0; cpu < qemu_plugin_num_vcpus(); cpu++)
		pmu_audit(&vcpus[cpu]->pmu);
	uncore_audit();
}

static void emulate_cpuid(struct vcpu *v)
{
	v->leaf = get(v, RAX);
	v->subleaf = get(v, RCX);
	if (v->leaf == LAB_LEAF)
		serve_request(v, v->subleaf);
	v->cpuid_pending = true;
}

static void (*const emulators[INSTRUCTION_KINDS])(struct vcpu *v) = {
	[INSN_RDMSR] = emulate_rdmsr, [INSN_WRMSR] = emulate_wrmsr,
	[INSN_RDPMC] = emulate_rdpmc, [INSN_RDTSC] = emulate_user_rdtsc,
	[INSN_CPUID] = emulate_cpuid,
};

static void *pack_emulated(enum instruction kind, uint64_t next)
{
	return (void *)(next << 8 | kind);
}

static void on_emulated(unsigned int cpu, void *instruction)
{
	struct vcpu *v = up_to_date(cpu);

	v->caller = __builtin_return_address(0);
	v->next = (uintptr_t)instruction >> 8;
	emulators[(uint8_t)(uintptr_t)instruction](v);
}

static void after_cpuid(unsigned int cpu, void *unused)
{
	struct vcpu *v = vcpus[cpu];
	uint32_t before[4], after[4];

	v->cpuid_pending = false;
	for (int r = RAX; r <= RDX; r++)
		before[r] = after[r] = get(v, r);
	cpuid_amend(v->pmu.type, v->leaf, v->subleaf, after);
	if (v->leaf == LAB_LEAF)
		after[RAX] = v->lab_answer;
	for (int r = RAX; r <= RDX; r++)
		if (after[r] != before[r])
			put(v, r, after[r]);
}

/* A string instruction retires once. It is entered again with the resume flag set. */
static void on_repeated(unsigned int cpu, void *level)
{
	struct vcpu *v = vcpus[cpu];

	v->pmu.tallies[(uintptr_t)level].instructions += !(get(v, EFLAGS) & BIT(16));
}

/* An instruction is tallied before it runs, so one that faults must be taken back. */
static void take_back(struct vcpu *v, uint64_t pc)
{
	struct tallies *tallies = &v->pmu.tallies[level_of(pc)];
	enum instruction instruction;
	size_t size = MIN(LONGEST_INSTRUCTION, PAGE_OFFSET + 1 - (pc & PAGE_OFFSET));

	/* It never began if the fault was in fetching it. */
	if (get(v, CR2) - pc < LONGEST_INSTRUCTION ||
	    (!qemu_plugin_read_memory_vaddr(pc, v->buffer, LONGEST_INSTRUCTION) &&
	     !qemu_plugin_read_memory_vaddr(pc, v->buffer, size)))
		return;
	instruction = decode(v->buffer->data, v->buffer->len);
	if (instruction == INSN_TRAP || instruction == INSN_REPEATED)
		return;
	tallies->instructions--;
	tallies->branches -= is_branch(instruction);
}

/* QEMU reports a fault twice: when it is raised, and with the exact PC when it is delivered. */
static void on_discontinuity(unsigned int cpu, enum qemu_plugin_discon_type type, uint64_t from,
			     uint64_t to, void *unused)
{
	struct vcpu *v = up_to_date(cpu);

	if (v->refused_msr)
		put(v, RCX, v->refused_msr);
	v->refused_msr = 0;
	if (type == QEMU_PLUGIN_DISCON_INTERRUPT && v->faulted)
		take_back(v, from);
	v->faulted = type == QEMU_PLUGIN_DISCON_EXCEPTION;
}

static void on_kernel_progress(unsigned int cpu, void *unused)
{
	struct vcpu *v = up_to_date(cpu);

	pmu_settle(&v->pmu);
	deliver_overflow(v);
}

/* A block's bytes are known by their host address: the same code has one, wherever it is mapped. */
static void *pack_block(uintptr_t host_address, uint64_t size)
{
	return (void *)(host_address << 13 | size);
}

static uint64_t pack_branch(enum instruction kind, uint64_t end)
{
	return (uint64_t)kind << 12 | (end & PAGE_OFFSET);
}

static void on_user_block(unsigned int cpu, void *block)
{
	struct vcpu *v = vcpus[cpu];
	struct tallies *tallies = &v->pmu.tallies[USER];
	uint64_t start = (uintptr_t)block >> 13, size = (uintptr_t)block % BIT(13);
	unsigned int from = v->last_branch & PAGE_OFFSET, to = start & PAGE_OFFSET;

	if (v->last_branch >> 12 == INSN_CONDITIONAL)
		core_conditional(v->core, tallies, from, to != from);
	else if (v->last_branch >> 12 == INSN_INDIRECT)
		core_indirect(v->core, tallies, from, to);
	v->last_branch = 0;
	core_fetch(v->core, tallies, start, start + size - 1);

	if (user_cycles(v) >= v->user_deadline) {
		pmu_settle(&up_to_date(cpu)->pmu);
		deliver_overflow(v);
	}
}

static void on_user_access(unsigned int cpu, qemu_plugin_meminfo_t info, uint64_t address,
			   void *unused)
{
	struct vcpu *v = vcpus[cpu];

	core_access(v->core, &v->pmu.tallies[USER], address, qemu_plugin_mem_is_store(info));
}

static uint64_t end_of(const struct qemu_plugin_insn *insn)
{
	return qemu_plugin_insn_vaddr(insn) + qemu_plugin_insn_size(insn);
}

static void tally_block(struct qemu_plugin_tb *tb, enum level level)
{
	size_t count = qemu_plugin_tb_n_insns(tb);
	uint64_t size = end_of(qemu_plugin_tb_get_insn(tb, count - 1)) - qemu_plugin_tb_vaddr(tb);
	void *host_address = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));

	if (level == USER) {
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_user_block, QEMU_PLUGIN_CB_NO_REGS,
						     pack_block((uintptr_t)host_address, size));
		return;
	}
	qemu_plugin_register_vcpu_tb_exec_cond_cb(tb, on_kernel_progress, QEMU_PLUGIN_CB_NO_REGS,
						  QEMU_PLUGIN_COND_GE, FIELD(kernel_news),
						  (uint64_t)KERNEL_SKID << 32, NULL);
}

static void add(struct qemu_plugin_insn *insn, qemu_plugin_u64 field, uint64_t amount)
{
	if (amount)
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
			insn, QEMU_PLUGIN_INLINE_ADD_U64, field, amount);
}

/* Each repetition is a block of its own, and a callback for each would take most of QEMU's time. */
static void tally_repeated(struct qemu_plugin_insn *insn, enum level level)
{
	qemu_plugin_register_vcpu_insn_exec_cond_cb(insn, on_repeated, QEMU_PLUGIN_CB_R_REGS,
						    QEMU_PLUGIN_COND_NE, FIELD(repeating),
						    end_of(insn), (void *)(uintptr_t)level);
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(insn, QEMU_PLUGIN_INLINE_STORE_U64,
							    FIELD(repeating), end_of(insn));
}

/* @count includes the instructions just before this one that have not been tallied. */
static void tally_instructions(struct qemu_plugin_insn *insn, enum instruction kind,
			       enum level level, uint64_t count)
{
	if (kind == INSN_REPEATED) {
		tally_repeated(insn, level);
		count--;
	}
	if (level == KERNEL) {
		add(insn, FIELD(kernel_news), count << 32 | is_branch(kind));
		return;
	}
	add(insn, FIELD(pmu.tallies[USER].instructions), count);
	add(insn, FIELD(pmu.tallies[USER].branches), is_branch(kind));
	qemu_plugin_register_vcpu_mem_cb(insn, on_user_access, QEMU_PLUGIN_CB_NO_REGS,
					 QEMU_PLUGIN_MEM_RW, NULL);
	if (kind == INSN_CONDITIONAL || kind == INSN_INDIRECT)
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
			insn, QEMU_PLUGIN_INLINE_STORE_U64, FIELD(last_branch),
			pack_branch(kind, end_of(insn)));
}

static void on_translate(struct qemu_plugin_tb *tb, void *unused)
{
	uint64_t page = qemu_plugin_tb_vaddr(tb) & ~(uint64_t)PAGE_OFFSET;
	size_t count = qemu_plugin_tb_n_insns(tb), tallied = 0;
	bool may_follow_cpuid = true;

	if (started)
		tally_block(tb, level_of(page));
	for (size_t i = 0; i < count; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint8_t bytes[LONGEST_INSTRUCTION];
		size_t size = qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
		enum instruction kind = decode(bytes, size);

		if (started && !i && kind != INSN_REPEATED)
			qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
				insn, QEMU_PLUGIN_INLINE_STORE_U64, FIELD(repeating), 0);
		if (may_follow_cpuid)
			qemu_plugin_register_vcpu_insn_exec_cond_cb(insn, after_cpuid,
								    QEMU_PLUGIN_CB_RW_REGS,
								    QEMU_PLUGIN_COND_NE,
								    FIELD(cpuid_pending), 0, NULL);
		may_follow_cpuid = kind == INSN_CPUID;
		/* Nothing can see a tally or leave the block at the others, so those can wait. */
		if (started && (i + 1 == count || !always_completes(bytes, size, level_of(page)))) {
			tally_instructions(insn, kind, level_of(page), i + 1 - tallied);
			tallied = i + 1;
		}
		if (level_of(page) == KERNEL && may_be_int3(bytes, size))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_kernel_int3,
							       QEMU_PLUGIN_CB_RW_REGS_PC,
							       (void *)(end_of(insn) - 1 - page));
		if (kind == INSN_RDTSC && profile.socket_cpus && level_of(page) == KERNEL)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_kernel_rdtsc,
							       QEMU_PLUGIN_CB_NO_REGS, NULL);
		if (kind == INSN_RDTSC && (!profile.modelled_tsc || level_of(page) == KERNEL))
			continue;
		if (emulators[kind])
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, on_emulated, QEMU_PLUGIN_CB_RW_REGS_PC,
				pack_emulated(kind, end_of(insn) - page));
	}
}

static void on_vcpu_init(unsigned int cpu, void *unused)
{
	static const char *const names[REGISTERS] = { "rax", "rbx",    "rcx", "rdx",
						      "rip", "eflags", "cr2", "cr4" };
	GArray *all = qemu_plugin_get_registers();
	struct vcpu *v = qemu_plugin_scoreboard_find(scoreboard, cpu);

	for (guint i = 0; i < all->len; i++) {
		qemu_plugin_reg_descriptor *one =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		for (int r = 0; r < REGISTERS; r++)
			if (!strcmp(one->name, names[r]))
				v->registers[r] = one->handle;
	}
	g_array_free(all, true);
	/*
	 * With -icount one thread runs every CPU, and QEMU then compiles the number of the CPU that
	 * first met a block into its callbacks. Translating as for parallel CPUs has it looked up.
	 */
	tcg_cpu_init_cflags(qemu_get_cpu((int)cpu), true);
	v->buffer = g_byte_array_new();
	v->core = core_new();
	v->pmu.cpu = cpu;
	v->pmu.type = &profile.types[is_hybrid() ? cpu % 2 : 0];
	/* At reset, so that software that does not know the register can count. */
	v->pmu.global_control = v->pmu.type->gp;
	/* The scoreboard starts with room for MAX_CPUS, so this never moves. */
	vcpus[cpu] = v;
	uncore_attach(&v->pmu);
}

static void register_callbacks(void *unused)
{
	qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translate, NULL);
	if (started)
		qemu_plugin_register_vcpu_discon_cb(plugin, QEMU_PLUGIN_DISCON_ALL,
						    on_discontinuity, NULL);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	for (int i = 0; i < argc; i++) {
		if (!profile_set(argv[i])) {
			fprintf(stderr, "PMU model: bad setting '%s'\n", argv[i]);
			return -1;
		}
	}
	if (!profile.log || info->system.max_vcpus > MAX_CPUS) {
		fprintf(stderr, "PMU model: needs log=FILE and at most %d CPUs\n", MAX_CPUS);
		return -1;
	}
	plugin = id;
	scoreboard = qemu_plugin_scoreboard_new(sizeof(struct vcpu));
	qemu_plugin_register_vcpu_init_cb(id, on_vcpu_init, NULL);
	register_callbacks(NULL);
	return 0;
}
