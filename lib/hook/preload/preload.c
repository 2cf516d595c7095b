// SPDX-License-Identifier: MIT
/* The library that the recorder preloads. It interposes on nothing but prctl. */
#include "hook/call.h"

#include <dlfcn.h>
#include <linux/prctl.h>
#include <pthread.h>
#include <unistd.h>

/* The assembly uses the first two, and defines the others. */
struct site hook_sites[SITES];
struct engine hook_engine;
#pragma GCC visibility push(hidden)
extern const char rawpmu_hook[], rawpmu_hook_calls[];
extern const uint32_t hook_stubs_bytes;
extern const struct window hook_windows[FENCES][ROUTINE_SIZES];
#pragma GCC visibility pop

/* glibc lists the namespace that the return address is in, so this must be no tail call. */
static int for_each_object(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
	volatile int result = dl_iterate_phdr(visit, data);

	return result;
}

static struct stubs stubs = {
	.sites = hook_sites,
	.entries = rawpmu_hook,
	.call_routines = rawpmu_hook_calls,
	.windows = hook_windows,
	.for_each_object = for_each_object,
	.set_cancel_type = pthread_setcanceltype,
};

typedef int prctl_function(int option, long second, long third, long fourth, long fifth);

static prctl_function *next_prctl(void)
{
	static prctl_function *next;

	return next ?: (next = (prctl_function *)dlsym(RTLD_NEXT, "prctl"));
}

/* Without privileges, a seccomp filter can only be added after one of these two. */
__attribute__((visibility("default"))) prctl_function prctl;
int prctl(int option, long second, long third, long fourth, long fifth)
{
	if (hook_engine.before_filter &&
	    (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP))
		hook_engine.before_filter();
	return next_prctl()(option, second, third, fourth, fifth);
}

static void after_fork(void)
{
	if (hook_engine.after_fork)
		hook_engine.after_fork();
}

/*
 * If the engine cannot be loaded, the recorder says that it never heard from the program. Nothing
 * of libc's is called once the engine has started, since that would be counted if it were hooked.
 */
static void __attribute__((constructor)) start(void)
{
	static bool has_started;
	engine_start_function *start_engine;
	int saved_errno = errno, *errno_address = &errno;
	void *library;

	if (has_started)
		return;
	has_started = true;
	next_prctl();
	stubs.entries_bytes = hook_stubs_bytes;
	library = dlmopen(LM_ID_NEWLM, "$ORIGIN/" HOOK_ENGINE_FILE, RTLD_NOW);
	start_engine = library ? (engine_start_function *)dlsym(library, "rawpmu_hook_start") :
				 NULL;
	if (!start_engine)
		dlerror();
	else if (!pthread_atfork(NULL, NULL, after_fork))
		start_engine(&stubs, &hook_engine);
	*errno_address = saved_errno;
}

/*
 * The _init that glibc's start files put in every object calls this, if anything defines it. That
 * is after relocation and before the object's constructors, so none of its code can be running.
 * libc has not started while it has no environment.
 */
void object_starts(void) __asm__("__gmon_start__") __attribute__((visibility("default")));
void object_starts(void)
{
	if (hook_engine.object_starts)
		hook_engine.object_starts(__builtin_return_address(0));
	else if (environ)
		start();
}
