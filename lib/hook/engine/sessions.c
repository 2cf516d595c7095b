// SPDX-License-Identifier: MIT
#include "hook/engine/sessions.h"
#include "hook/engine/sandbox.h"
#include "probe/session/pool.h"

#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

enum { MANY_RINGS = 128 };

/* A fork wipes this. */
struct process {
	pthread_mutex_t lock;
	pid_t pid;
	struct thread *threads;
	unsigned int thread_count, ring_count;

	/* What the lock's holder is calibrating. */
	struct thread calibrated;
	struct site *site;
};
_Static_assert(sizeof(struct process) <= PAGE_BYTES, "it has one page");

static struct thread without_session[] = {
	[UNMEASURED_CROWDED] = { .unmeasured = UINT32_MAX, .why = UNMEASURED_CROWDED },
	[UNMEASURED_FAILED] = { .unmeasured = UINT32_MAX, .why = UNMEASURED_FAILED },
	[UNMEASURED_SANDBOXED] = { .unmeasured = UINT32_MAX, .why = UNMEASURED_SANDBOXED },
};
static void *page;

/* fork() does this to the program's libc. Another thread may have held the lock in the engine's. */
void reset_stream_list_lock(void) __asm__("_IO_list_resetlock");

void sessions_start(void)
{
	struct process *process = filter_is_expected() ? NULL : process_page(&page);

	reset_stream_list_lock();
	if (process)
		process->pid = getpid();
	if (this_thread->why == UNMEASURED_CROWDED && this_thread->unmeasured)
		this_thread = &new_thread;
}

bool is_spawning(void)
{
	const struct process *process = page;

	return process && process->pid && process->pid != getpid();
}

static const struct window *window_for(const struct recorder *r)
{
	return &stubs.windows[r->region->session->fence][routine_size(r->region->layout.counters)];
}

static struct hooked hooked_for(struct recorder *r, const struct site *site)
{
	return (struct hooked){ &r->handle, usual_settings(r, site),
				.window = stub_of(site) + window_for(r)->code };
}

/* Goes the whole way that a real call goes, with only the added jumps in place of the function. */
static void call_nothing(struct rawpmu_region *handle)
{
	struct process *process = page;
	struct recorder *r = recorder_of(handle);
	struct site *site = process->site;

	site->moved = stub_of(site) + window_for(r)->nothing[site->function - MOST_HOOKS];
	process->calibrated.functions[site->function] = hooked_for(r, site);
	this_thread = &process->calibrated;
	((void (*)(void))stub_of(site))();
	this_thread = &in_engine;
}

static void free_thread(struct process *process, struct thread *thread)
{
	for (const struct region *region = thread->session->regions; region; region = region->next)
		process->ring_count--;
	process->thread_count--;
	rawpmu_close(thread->session->handle);
	pthread_mutex_unlock(&thread->alive);
	munmap(thread, sizeof(*thread));
}

/*
 * libc still calls free() and others after a thread's last destructor, so a session cannot end in
 * one. The kernel marks a robust mutex once its holder is gone, and before pthread_join() returns.
 */
static void free_ended_threads(struct process *process)
{
	for (struct thread **link = &process->threads, *thread; (thread = *link);) {
		if (pthread_mutex_trylock(&thread->alive) == EOWNERDEAD) {
			*link = thread->next;
			free_thread(process, thread);
		} else {
			link = &thread->next;
		}
	}
}

/* With its events fixed, a session needs neither the tables nor a descriptor in the program. */
static struct session *open_session(const struct hook_options *options)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .fence = options->fence };
	struct rawpmu_error error;
	struct session *s = session_of(session_open(NULL, NULL, &opts, &error));

	if (!s) {
		region_report_failure(NULL, options->region, error.text);
		return NULL;
	}
	s->call_nothing = call_nothing;
	descriptor_close(&s->counters.device);
	catalog_free(&s->catalog);
	return s;
}

static struct thread *add_thread(struct process *process, const struct hook_options *options)
{
	pthread_mutexattr_t robust;
	struct thread *thread;

	free_ended_threads(process);
	if (process->thread_count == MOST_HOOKED_THREADS)
		return &without_session[UNMEASURED_CROWDED];
	thread = process_page(&(void *){ NULL });
	if (!thread || !(thread->session = open_session(options))) {
		if (thread)
			munmap(thread, sizeof(*thread));
		return &without_session[UNMEASURED_FAILED];
	}
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&thread->alive, &robust);
	pthread_mutex_lock(&thread->alive);
	thread->next = process->threads;
	process->threads = thread;
	process->thread_count++;
	return thread;
}

/* A command's first rings are large. Later ones are smaller, and smallest in a crowded process. */
static size_t next_ring_bytes(const struct process *process)
{
	uint64_t made = __atomic_fetch_add(&board->rings, 1, __ATOMIC_RELAXED);

	return made < 8				? RING_DEFAULT_BYTES :
	       made < 24			? 4 << 20 :
	       process->ring_count < 64		? 1 << 20 :
	       process->ring_count < MANY_RINGS ? 256 << 10 :
						  RING_LEAST_BYTES;
}

static void add_region(struct process *process, struct thread *thread, const struct site *site)
{
	struct rawpmu_region_opts opts = { sizeof(opts), .ring_bytes = next_ring_bytes(process) };
	const struct hook *hook = &hooks[site->function];
	struct rawpmu_region *handle;

	process->site = &stubs.sites[MOST_HOOKS + hook->detours - 1];
	*process->site = *site;
	process->site->function = process->site - stubs.sites;
	handle = rawpmu_region_with(thread->session->handle, hook->options.region, NULL, &opts,
				    NULL);
	if (handle) {
		thread->functions[site->function] = hooked_for(recorder_of(handle), site);
		process->ring_count++;
	} else {
		thread->unmeasured |= BIT(site->function);
		thread->why = UNMEASURED_FAILED;
	}
}

/* The other functions may first be called inside this one, so they get their regions now too. */
static void add_regions(struct process *process, struct thread *thread, const struct site *site)
{
	add_region(process, thread, site);
	for (size_t i = 0; i < MOST_HOOKS && process->ring_count < MANY_RINGS; i++)
		if (__atomic_load_n(&hooks[i].is_patched, __ATOMIC_ACQUIRE) &&
		    !thread->functions[i].handle && !(thread->unmeasured & BIT(i)))
			add_region(process, thread, &stubs.sites[i]);
	thread->last_ring_tsc = __rdtsc();
}

struct thread *open_region(struct thread *thread, const void *data)
{
	const struct site *site = data;
	struct process *process = page;

	/* A signal handler may have made the region since the stub looked. */
	if (thread->functions[site->function].handle)
		return thread;
	if (!process)
		return &without_session[UNMEASURED_FAILED];
	if (is_sandboxed()) {
		if (!thread->session)
			return &without_session[UNMEASURED_SANDBOXED];
		thread->unmeasured |= BIT(site->function);
		thread->why = UNMEASURED_SANDBOXED;
		return thread;
	}
	/* A bare clone() or _Fork() runs no handler. */
	if (!process->pid)
		sessions_start();
	if (is_spawning())
		return thread;
	pthread_mutex_lock(&process->lock);
	if (!thread->session)
		thread = add_thread(process, &hooks[site->function].options);
	if (thread->session)
		add_regions(process, thread, site);
	pthread_mutex_unlock(&process->lock);
	return thread;
}
