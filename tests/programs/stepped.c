// SPDX-License-Identifier: MIT
/*
 * Single-steps through a hooked call. After each instruction in turn, a signal handler unwinds the
 * stack and calls the function too. It prints how many calls it made, and how the unwinding went.
 */
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unwind.h>

enum { TRAP_FLAG = 0x100, HANDLERS_TAGS = 1000000 };

/* The call is among the bytes that a hook must move. */
long doubled(long number);
__asm__(".pushsection .text\n"
	"add_to_itself: .cfi_startproc\nlea (%rdi, %rdi), %rax\nret\n.cfi_endproc\n"
	".p2align 4\n.globl doubled\n.type doubled, @function\n"
	"doubled: .cfi_startproc\npush %rbx\n.cfi_adjust_cfa_offset 8\n"
	"call add_to_itself\npop %rbx\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n"
	".size doubled, . - doubled\n.popsection");

static volatile long steps_left, handlers_calls, unwound, in_moved_code;
static volatile uintptr_t outermost;

static _Unwind_Reason_Code find_outermost(struct _Unwind_Context *context, void *found)
{
	*(bool *)found |= _Unwind_GetIP(context) == outermost;
	return _URC_NO_REASON;
}

static void after_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	long tag = HANDLERS_TAGS + handlers_calls;
	bool found = false;
	Dl_info object;

	if (steps_left--)
		return;
	registers[REG_EFL] &= ~TRAP_FLAG;
	_Unwind_Backtrace(find_outermost, &found);
	if (found)
		unwound++;
	else if (!dladdr((void *)registers[REG_RIP], &object))
		in_moved_code++;
	else
		errx(1, "lost at %s+%#llx", object.dli_fname,
		     registers[REG_RIP] - (greg_t)object.dli_fbase);
	if (doubled(tag) != 2 * tag)
		errx(1, "the handler got a wrong result");
	handlers_calls++;
}

/* These keep the stack pointer as the unwind information has it, whenever the trap flag is set. */
long call_stepwise(long number);
__asm__(".pushsection .text\n.type call_stepwise, @function\n"
	"call_stepwise: .cfi_startproc\npushf\n.cfi_adjust_cfa_offset 8\n"
	"pushf\n.cfi_adjust_cfa_offset 8\norl $0x100, (%rsp)\npopf\n.cfi_adjust_cfa_offset -8\n"
	"call doubled\npopf\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n.popsection");

/* Returns whether the handler's turn came. */
static __attribute__((noinline)) bool interrupt_after(long steps)
{
	outermost = (uintptr_t)__builtin_return_address(0);
	steps_left = steps;
	if (call_stepwise(steps) != 2 * steps)
		errx(1, "a wrong result after %ld steps", steps);
	return steps_left < 0;
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = after_step, .sa_flags = SA_SIGINFO };
	long steps = 0;

	sigaction(SIGTRAP, &action, NULL);
	doubled(-1);
	while (interrupt_after(steps))
		steps++;
	printf("%ld %ld %ld %ld\n", steps + 1, handlers_calls, unwound, in_moved_code);
	return 0;
}
