// SPDX-License-Identifier: MIT
/* The engine's start, and that of each library that the program opens later. */
#include "hook/engine/calls.h"
#include "hook/engine/orders.h"
#include "hook/engine/patch.h"
#include "hook/engine/sandbox.h"
#include "hook/engine/sessions.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The objects that were loaded at the start come first in the loader's list, and never leave it. */
static size_t first_objects;

/* A daemon may clear its environment, or write a title over that and its arguments. */
static bool copy_settings(void)
{
	char **settings = environ, **copies;
	size_t count = 0;

	while (settings[count])
		count++;
	environ = copies = (char **)calloc(count + 1, sizeof(*copies));
	if (!copies)
		return false;
	for (; *settings; settings++)
		if (has_prefix(*settings, "RAWPMU_") && !(*copies++ = strdup(*settings)))
			return false;
	program_invocation_short_name = strdup(program_invocation_short_name) ?: "";
	return true;
}

static struct thread *hook_first_objects(struct thread *thread, const void *unused)
{
	struct objects loaded;

	(void)unused;
	accept_present_filters();
	if (list_objects(&loaded) && copy_settings()) {
		first_objects = loaded.count;
		take_orders(&loaded, 0, true);
	}
	free(loaded.list);
	return thread;
}

/* The loader holds its lock while an object starts, so only one thread can be here. */
static struct thread *hook_later_object(struct thread *thread, const void *address)
{
	struct objects loaded;
	const struct dl_phdr_info *object =
		list_objects(&loaded) ? object_at(&loaded, (uintptr_t)address) : NULL;

	if (object && first_objects && object >= loaded.list + first_objects)
		take_orders(&(struct objects){ (struct dl_phdr_info *)object, 1 },
			    patched_functions(&loaded, object), false);
	if (thread->session)
		thread->calls++;
	free(loaded.list);
	return thread;
}

static void object_starts(const void *address)
{
	if (!filter_is_expected())
		run_sheltered(hook_later_object, address);
}

/* This is the thread's last chance of a session. A child of vfork must not mark its parent. */
static void before_filter(void)
{
	if (filter_is_expected() || is_spawning())
		return;
	for (size_t i = 0; i < MOST_HOOKS; i++)
		if (__atomic_load_n(&hooks[i].is_patched, __ATOMIC_ACQUIRE) &&
		    !(this_thread->unmeasured & BIT(i)))
			run_sheltered(open_region, &stubs.sites[i]);
	expect_filter();
}

/* The recorder removes the rings, so a filter is risked only by a daemon that has outlived it. */
static void __attribute__((destructor)) before_exit(void)
{
	own_files_stay_at_exit = !board || !board->has_no_recorder || is_sandboxed();
}

__attribute__((visibility("default"))) engine_start_function rawpmu_hook_start;
void rawpmu_hook_start(const struct stubs *given, struct engine *engine)
{
	stubs = *given;
	*engine = (struct engine){ (intptr_t)((uintptr_t)&this_thread - thread_pointer()),
				   call_begin,
				   call_end,
				   object_starts,
				   before_filter,
				   sessions_start };
	shelter_prepare();
	sessions_start();
	run_sheltered(hook_first_objects, NULL);
}
