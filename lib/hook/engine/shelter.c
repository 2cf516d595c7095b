// SPDX-License-Identifier: MIT
#include "hook/engine/shelter.h"
#include "hook/engine/raw_syscall.h"

#include <cpuid.h>
#include <locale.h>
#include <sys/mman.h>

enum { STACK_BYTES = 256 << 10, FXSAVE_BYTES = 512, XSAVE_LEAF = 0xd };
/* x87, SSE, AVX, AVX-512 and APX. Nothing here touches the rest, such as AMX's tiles. */
#define SAVED_COMPONENTS (0xe7U | 1U << 19)

struct errand {
	sheltered_function *work;
	const void *data;
	int cancel_type;
};

static unsigned int xsave_bytes; /* 0 if there is only fxsave */

void shelter_prepare(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	if (ecx & bit_OSXSAVE)
		__cpuid_count(XSAVE_LEAF, 0, eax, xsave_bytes, ecx, edx);
}

/* The engine's libc did not start this thread, and uselocale() gives it its character tables. */
static void run_errand(struct errand *errand)
{
	struct thread *thread = this_thread;
	int cancel_state;

	this_thread = &in_engine;
	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &errand->cancel_type);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	uselocale(LC_GLOBAL_LOCALE);
	thread = errand->work(thread, errand->data);
	pthread_setcancelstate(cancel_state, NULL);
	this_thread = thread;
}

static void run_on_stack(struct errand *errand, void *top)
{
	__asm__ volatile("xchg %1, %%rsp\ncall *%2\nmov %1, %%rsp"
			 : "+D"(errand), "+b"(top)
			 : "r"(run_errand)
			 : "rax", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "cc", "memory");
}

/* The program may have unmasked floating-point exceptions, or changed the rounding. */
static void run_with_fresh_registers(struct errand *errand, char *area)
{
	static const uint32_t default_mxcsr = 0x1f80;

	if (xsave_bytes)
		__asm__ volatile("xsave64 (%0)"
				 :
				 : "r"(area), "a"(SAVED_COMPONENTS), "d"(0)
				 : "memory");
	else
		__asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
	__asm__ volatile("fninit\nldmxcsr %0" : : "m"(default_mxcsr));
	run_on_stack(errand, area);
	if (xsave_bytes)
		__asm__ volatile("xrstor64 (%0)"
				 :
				 : "r"(area), "a"(SAVED_COMPONENTS), "d"(0)
				 : "memory");
	else
		__asm__ volatile("fxrstor64 (%0)" : : "r"(area) : "memory");
}

bool run_sheltered(sheltered_function *work, const void *data)
{
	size_t bytes = STACK_BYTES + MAX(xsave_bytes, FXSAVE_BYTES);
	struct errand errand = { work, data, PTHREAD_CANCEL_DEFERRED };
	uint64_t all = UINT64_MAX, blocked;
	long memory;

	raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (uintptr_t)&all, (uintptr_t)&blocked, 8);
	memory = raw_syscall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS);
	if (memory > 0) {
		raw_syscall(SYS_mprotect, memory, PAGE_BYTES, PROT_NONE, 0);
		run_with_fresh_registers(&errand, (char *)memory + STACK_BYTES);
		raw_syscall(SYS_munmap, memory, bytes, 0, 0);
	}
	raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (uintptr_t)&blocked, 0, 8);
	/* This may end the thread, which is for the program's own libc to do. */
	if (errand.cancel_type != PTHREAD_CANCEL_DEFERRED)
		stubs.set_cancel_type(errand.cancel_type, NULL);
	return memory > 0;
}
