// SPDX-License-Identifier: MIT
/* Calls that return late, by way of another function, or never. */
#include "modes.h"

#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum ending { RETURN, EXIT, QUICK_EXIT, EXEC, CRASH, KILL, THREAD_EXIT };

static jmp_buf landing;

HOOKED long recurse(long depth)
{
	long below = depth > 1 ? recurse(depth - 1) : 0;

	opaque(below);
	return below + depth;
}

MODE(recursion)
{
	printf("%ld\n", recurse(number));
	printf("%ld\n", recurse(3));
}

long pong(long left, long sum);

HOOKED long ping(long left, long sum)
{
	return left ? pong(left - 1, sum + 1) : sum;
}

HOOKED long pong(long left, long sum)
{
	return left ? ping(left - 1, sum + 2) : sum;
}

MODE(mutual_tail_calls)
{
	printf("%ld\n", ping(number - 1, 0));
}

HOOKED long ends_in_work(long value)
{
	return work(value * 1000 + 7);
}

MODE(tail_calls)
{
	for (long i = 0; i < number; i++)
		printf("%ld\n", ends_in_work(i));
}

/* It is entered @depth times, and none of those calls returns. With 0 it just returns. */
HOOKED long jump_from(long depth)
{
	if (depth == 1)
		longjmp(landing, 1);
	if (depth)
		depth = jump_from(depth - 1);
	opaque(depth);
	return depth;
}

HOOKED void catch_jump(long depth)
{
	if (!setjmp(landing))
		jump_from(depth);
}

MODE(jumps)
{
	for (long i = 0; i < number; i++)
		catch_jump(i % 10);
}

HOOKED void catch_jump_below(long frames, long depth)
{
	if (frames)
		catch_jump_below(frames - 1, depth);
	else
		catch_jump(depth);
	opaque(frames);
}

/* As a recursive parser does that recovers from an error at each level. */
MODE(jumps_ever_deeper)
{
	for (long i = 0; i < number; i++) {
		catch_jump_below(i, 1);
		catch_jump_below(i + 1, 0);
	}
	catch_jump(0);
}

extern const char __executable_start[], etext[];

/* Prints the program's own frames, since the hook adds one. */
HOOKED void trace_from(long depth)
{
	void *frames[64];

	if (depth > 1) {
		trace_from(depth - 1);
		opaque(depth);
		return;
	}
	for (int i = 0, count = backtrace(frames, 64); i < count; i++)
		if ((char *)frames[i] >= __executable_start && (char *)frames[i] < etext)
			printf("frame %tx\n", (char *)frames[i] - __executable_start);
}

MODE(backtraces)
{
	trace_from(number);
}

HOOKED void end_by(enum ending ending)
{
	switch (ending) {
	case RETURN:
		break;
	case EXIT:
		exit(7);
	case QUICK_EXIT:
		_exit(8);
	case EXEC:
		execl("/proc/self/exe", "calls", "ending", "0", NULL);
		abort();
	case CRASH:
		prctl(PR_SET_DUMPABLE, 0);
		abort();
	case KILL:
		raise(SIGKILL);
		break;
	case THREAD_EXIT:
		pthread_exit(NULL);
	}
}

static void *return_and_end(void *ending)
{
	end_by(RETURN);
	end_by((enum ending)(long)ending);
	return NULL;
}

MODE(ending)
{
	if (number == THREAD_EXIT)
		run_thread(return_and_end, number, 0);
	else
		return_and_end((void *)number);
}
