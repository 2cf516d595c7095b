// SPDX-License-Identifier: MIT
/* Calls on stacks that have little room, above or below. */
#include "modes.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, COROUTINE_STACK = 2 * PAGE, COROUTINES = 8 };

static ucontext_t scheduler, coroutines[COROUTINES];
static volatile uintptr_t handlers_frame;

/* It begins on a page boundary, and has a guard page on each side. */
static stack_t guarded_stack(size_t bytes)
{
	size_t rounded = (bytes + PAGE - 1) / PAGE * PAGE;
	char *start = mmap(NULL, rounded + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(start != MAP_FAILED && !mprotect(start + PAGE, rounded, PROT_READ | PROT_WRITE));
	return (stack_t){ .ss_sp = start + PAGE, .ss_size = bytes };
}

static void note_frame(int signal)
{
	handlers_frame = (uintptr_t)__builtin_frame_address(0);
}

static void work_once(int signal)
{
	call_work(1);
}

static void raise_on(stack_t stack, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	require(!sigaltstack(&stack, NULL) && !sigaction(SIGUSR1, &action, NULL));
	raise(SIGUSR1);
}

/* The handler has @number bytes beyond the kernel's frame, whose size depends on the CPU. */
MODE(small_signal_stack)
{
	stack_t roomy = guarded_stack(16 * PAGE);
	size_t kernels_frame;

	raise_on(roomy, note_frame);
	kernels_frame = (uintptr_t)roomy.ss_sp + roomy.ss_size - handlers_frame;
	for (int i = 0; i < 3; i++)
		raise_on(guarded_stack(kernels_frame + number), work_once);
}

MODE(smallest_thread)
{
	run_thread(worker, number, PTHREAD_STACK_MIN);
}

static void prepare(ucontext_t *context)
{
	require(!getcontext(context));
	context->uc_stack = guarded_stack(COROUTINE_STACK);
	context->uc_link = &scheduler;
}

static int total;

HOOKED void topmost(int value)
{
	total += value;
}

HOOKED void topmost_variadic(int count, ...)
{
	va_list list;

	va_start(list, count);
	while (count--)
		total += va_arg(list, int);
	va_end(list);
}

MODE(top_of_stack)
{
	for (long i = 0; i < number; i++) {
		prepare(coroutines);
		makecontext(coroutines, (void (*)(void))topmost, 1, 1000);
		require(!swapcontext(&scheduler, coroutines));
		prepare(coroutines);
		makecontext(coroutines, (void (*)(void))topmost_variadic, 9, 8, 1, 2, 3, 4, 5, 6, 7,
			    8);
		require(!swapcontext(&scheduler, coroutines));
	}
	printf("%d\n", total);
}

HOOKED long yield(long coroutine)
{
	require(!swapcontext(&coroutines[coroutine], &scheduler));
	return coroutine;
}

static void keep_yielding(int coroutine, int times)
{
	while (times--)
		require(yield(coroutine) == coroutine);
}

/* The calls overlap, and end in the order in which they began. */
MODE(overlapping_coroutines)
{
	for (int i = 0; i < COROUTINES; i++) {
		prepare(&coroutines[i]);
		makecontext(&coroutines[i], (void (*)(void))keep_yielding, 2, i, (int)number);
	}
	for (long turn = 0; turn < (number + 1) * COROUTINES; turn++)
		require(!swapcontext(&scheduler, &coroutines[turn % COROUTINES]));
}
