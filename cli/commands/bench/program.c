// SPDX-License-Identifier: MIT
#include "commands/bench/program.h"
#include "os/memory.h"
#include "os/messages.h"

#include <emmintrin.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, LINE = 64, FRAME_BYTES = 2 * PAGE };
enum { CODE_MAX_BYTES = 256 << 20, SCRATCH_BYTES = 1 << 20 };

/* Maps memory in the low 2 GiB, where an instruction can name an address with no register. */
static void *map_low(size_t bytes, int flags)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    flags | MAP_ANONYMOUS | MAP_32BIT | MAP_POPULATE, -1, 0);

	return check_allocation(memory == MAP_FAILED ? NULL : memory);
}

struct watch *watch_page(void)
{
	static struct watch *watch;

	return watch ? watch : (watch = map_low(PAGE, MAP_SHARED));
}

/*
 * Returns the middle of a buffer that has an inaccessible page at each end. The mapping is shared,
 * so that the child's stores to it need no copy on write.
 */
static uint8_t *guarded_buffer(void)
{
	uint8_t *memory = map_low(SCRATCH_BYTES + 2 * PAGE, MAP_SHARED);

	mprotect(memory, PAGE, PROT_NONE);
	mprotect(memory + PAGE + SCRATCH_BYTES, PAGE, PROT_NONE);
	return memory + PAGE + SCRATCH_BYTES / 2;
}

static uint8_t *scratch, *stack;

static void emit(uint8_t **at, const void *bytes, size_t size)
{
	if (size)
		memcpy(*at, bytes, size);
	*at += size;
}

#define EMIT(at, bytes) emit(at, bytes, sizeof(bytes) - 1)
/* An instruction that ends in a 32-bit address or value. */
#define EMIT_32(at, bytes, value) \
	(EMIT(at, bytes), emit(at, &(uint32_t){ (uint32_t)(uintptr_t)(value) }, 4))

static void emit_prologue(uint8_t **at, const struct code_layout *layout)
{
	struct watch *watch = watch_page();

	EMIT(at, "\x53\x55\x41\x54\x41\x55\x41\x56\x41\x57"); /* push rbx, rbp, r12 to r15 */
	EMIT_32(at, "\x48\x89\x24\x25", &watch->saved_rsp); /* mov [], rsp */
	EMIT_32(at, "\x0f\xae\x1c\x25", &watch->mxcsr); /* stmxcsr */
	EMIT_32(at, "\xd9\x3c\x25", &watch->x87_control); /* fnstcw */
	EMIT_32(at, "\x48\xff\x04\x25", &watch->calls); /* inc */
	EMIT_32(at, "\xb8", layout->loop); /* mov eax */
	EMIT_32(at, "\x48\x89\x04\x25", &watch->turns_left); /* mov [], rax */
	EMIT_32(at, "\xbc", stack); /* mov esp */
	EMIT(at, "\x31\xc0\x31\xc9\x31\xd2\x31\xdb\x31\xed"); /* zero rax to rbp */
	for (int r = 0; r < 8; r++)
		emit(at, (uint8_t[]){ 0x45, 0x31, 0xc0 + 9 * r }, 3); /* zero r8 to r15 */
	EMIT_32(at, "\x41\xbe", scratch); /* mov r14d */
	EMIT_32(at, "\xbe", scratch - SCRATCH_BYTES / 4); /* mov esi */
	EMIT_32(at, "\xbf", scratch + SCRATCH_BYTES / 4); /* mov edi */
}

/*
 * Begins the measurement afresh, so that the time of --init is no part of it. The call is made on
 * the caller's stack, and keeps every register and flag that --init has set.
 */
static void emit_begin(uint8_t **at)
{
	struct watch *watch = watch_page();

	EMIT_32(at, "\x48\x89\x24\x25", &watch->snippet_rsp); /* mov [], rsp */
	EMIT_32(at, "\x48\x8b\x24\x25", &watch->saved_rsp); /* mov rsp, [] */
	EMIT(at, "\x9c\xfc"); /* pushf, cld */
	/* push rax twice, which aligns the stack; then rcx, rdx, rsi, rdi and r8 to r11 */
	EMIT(at, "\x50\x50\x51\x52\x56\x57\x41\x50\x41\x51\x41\x52\x41\x53");
	EMIT(at, "\x48\xb8"); /* mov rax */
	emit(at, &(uintptr_t){ (uintptr_t)rawpmu_code_begin_ }, 8);
	EMIT(at, "\xff\xd0"); /* call rax */
	EMIT(at, "\x41\x5b\x41\x5a\x41\x59\x41\x58\x5f\x5e\x5a\x59\x58\x58\x9d"); /* the pops */
	EMIT_32(at, "\x48\x8b\x24\x25", &watch->snippet_rsp);
}

static void emit_epilogue(uint8_t **at)
{
	struct watch *watch = watch_page();

	EMIT_32(at, "\x48\x81\xfc", stack); /* cmp rsp */
	EMIT(at, "\x74\x0a"); /* je over the next two */
	EMIT_32(at, "\x48\xff\x04\x25", &watch->stack_was_ruined);
	EMIT(at, "\x0f\x0b"); /* ud2 */
	EMIT_32(at, "\x48\x8b\x24\x25", &watch->saved_rsp);
	EMIT_32(at, "\x0f\xae\x14\x25", &watch->mxcsr); /* ldmxcsr */
	EMIT(at, "\xdb\xe3"); /* fninit */
	EMIT_32(at, "\xd9\x2c\x25", &watch->x87_control); /* fldcw */
	EMIT_32(at, "\x48\xff\x04\x25", &watch->calls);
	EMIT(at, "\xfc\x41\x5f\x41\x5e\x41\x5d\x41\x5c\x5d\x5b\xc3"); /* cld, the pops, ret */
}

static struct function build_function(const struct bytes *snippet, const struct code_layout *layout,
				      size_t copies)
{
	size_t bytes = FRAME_BYTES + layout->init.size + layout->align + copies * snippet->size;
	struct function function = { .start = map_low(bytes, MAP_PRIVATE) };
	uint8_t *at = function.start, *jump;

	emit_prologue(&at, layout);
	function.init = at;
	emit(&at, layout->init.data, layout->init.size);
	if (layout->init.size)
		emit_begin(&at);
	EMIT_32(&at, "\x0f\xae\xe8\xe9", 0); /* lfence, and a jump over the padding */
	jump = at;
	at = function.body = at + (PAGE - (uintptr_t)at % PAGE) + layout->align;
	memcpy(jump - 4, &(int32_t){ (int32_t)(at - jump) }, 4);
	for (size_t copy = 0; copy < copies; copy++)
		emit(&at, snippet->data, snippet->size);
	function.end = at;
	if (layout->loop > 1) {
		EMIT_32(&at, "\x48\xff\x0c\x25", &watch_page()->turns_left); /* dec */
		jump = at + 6;
		EMIT_32(&at, "\x0f\x85", function.body - jump); /* jnz */
	}
	emit_epilogue(&at);
	if (mprotect(function.start, bytes, PROT_READ | PROT_EXEC))
		die(STATUS_UNMEASURED, "cannot make the code executable: %s", errno_text(errno));
	return function;
}

struct rawpmu_code program_build(struct program *program, const struct code_layout *layout)
{
	if (2 * layout->unroll * program->snippet.size > CODE_MAX_BYTES)
		die(STATUS_USAGE,
		    "%zu copies of %zu bytes are past the limit of %d MiB: lower --unroll",
		    2 * layout->unroll, program->snippet.size, CODE_MAX_BYTES >> 20);
	if (program->snippet.alignment &&
	    (program->snippet.size | layout->align) % program->snippet.alignment)
		warn("the snippet aligns to %zu bytes from its own start, but its copies do not start so aligned: end it with '.balign %zu', and keep --align a multiple of that",
		     program->snippet.alignment, program->snippet.alignment);
	scratch = scratch ? scratch : guarded_buffer();
	stack = stack ? stack : guarded_buffer();
	for (size_t i = 0; i < 2; i++)
		program->functions[i] =
			build_function(&program->snippet, layout, (i + 1) * layout->unroll);
	return (struct rawpmu_code){ (void (*)(void *))program->functions[0].start,
				     (void (*)(void *))program->functions[1].start,
				     layout->unroll * layout->loop, program };
}

void program_flush(void *data)
{
	const struct program *program = data;

	for (size_t offset = 0; offset < SCRATCH_BYTES; offset += LINE)
		_mm_clflush(scratch - SCRATCH_BYTES / 2 + offset);
	for (size_t i = 0; i < 2; i++)
		for (const uint8_t *at = program->functions[i].start;
		     at < program->functions[i].end; at += LINE)
			_mm_clflush(at);
	_mm_mfence();
}
