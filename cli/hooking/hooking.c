// SPDX-License-Identifier: MIT
#include "hooking/hooking.h"
#include "hooking/absence.h"
#include "hooking/board.h"
#include "hooking/server.h"
#include "os/memory.h"
#include "view/text.h"

struct hooking {
	struct hooker hooker;
	struct server server;
	bool has_run;
	struct hook_board sum; /* of all the runs' boards */
	uint64_t rings_seen;
	uint32_t called; /* a mask of the functions */
};

struct hooking *hooking_open(const char *command)
{
	struct hooking *h;

	if (!asked_functions.count)
		return NULL;
	h = allocate(1, sizeof(*h));
	h->hooker.launch = check_launch(command, &asked_functions);
	pthread_mutex_init(&h->hooker.outcomes.lock, NULL);
	server_open(&h->server, &h->hooker);
	return h;
}

struct child hooking_prepare_child(struct hooking *h, char **argv, int cpu)
{
	return h ? prepare_launch(&h->hooker.launch, argv, cpu) : child_prepare(argv, cpu);
}

void hooking_begin_run(struct hooking *h, const struct child *child)
{
	if (!h)
		return;
	h->hooker.board = board_open();
	h->hooker.fresh_command = h->has_run ? 0 : child->pid;
	h->has_run = true;
	server_start(&h->server);
}

void hooking_end_run(struct hooking *h)
{
	if (!h)
		return;
	server_stop(&h->server);
	board_close(h->hooker.board, &h->sum);
}

bool hooking_has_processes(const struct hooking *h)
{
	return h && board_is_held(h->hooker.board);
}

void hooking_report_losses(struct hooking *h, struct live *live)
{
	if (h)
		hand_over_losses(&h->hooker.outcomes, live);
}

bool hooking_ended_command(const struct hooking *h)
{
	return h && h->hooker.has_ended_command;
}

static void report_unmeasured(struct hooking *h, unsigned int function, struct live *live)
{
	static const char *const reasons[UNMEASURED_REASONS] = {
		[UNMEASURED_CROWDED] = "too many other threads of the process had sessions",
		[UNMEASURED_FAILED] = "the thread's session or region could not be made",
		[UNMEASURED_SANDBOXED] =
			"the process had asked for a seccomp filter, which a new session might trip",
		[UNMEASURED_SPAWNING] =
			"a child between vfork and exec can have no session of its own",
	};

	for (size_t why = 0; why < UNMEASURED_REASONS; why++) {
		uint64_t calls = h->sum.unmeasured[function][why];

		if (!calls)
			continue;
		h->called |= BIT(function);
		live_add_loss(live, "%s call%s of '%s' %s not measured: %s",
			      count_cell((int64_t)calls).text, calls == 1 ? "" : "s",
			      asked_functions.options[function].region, calls == 1 ? "was" : "were",
			      reasons[why]);
	}
}

void hooking_finish(struct hooking *h, struct live *live)
{
	if (!h)
		return;
	server_close(&h->server);
	hooking_report_losses(h, live);
	for (unsigned int i = 0; i < asked_functions.count; i++)
		report_unmeasured(h, i, live);
}

void hooking_note_ring(struct hooking *h, const struct live_ring *ring)
{
	const struct unrecorded *lost = &ring->unrecorded;

	for (unsigned int i = 0; h && i < asked_functions.count; i++) {
		if (strcmp(ring->stream.name, asked_functions.options[i].region) != 0)
			continue;
		h->rings_seen++;
		if (__atomic_load_n(&ring->ring->head, __ATOMIC_RELAXED) || lost->abandoned ||
		    lost->foreign || lost->nested || lost->inherited)
			h->called |= BIT(i);
	}
}

static void warn_of_function(struct hooking *h, unsigned int function)
{
	const struct outcomes *outcomes = &h->hooker.outcomes;
	const char *text = asked_functions.specs[function].text;

	if (unseen_functions(&h->hooker) & BIT(function)) {
		SCOPED_TEXT(absence,
			    explain_absence(&h->hooker.files, function, h->hooker.unreadable));

		warn("'%s' was never hooked: %s", text, absence);
	} else if (!(outcomes->hooked & BIT(function))) {
		warn("'%s' was never hooked, for the reason above", text);
	} else if (!(h->called & BIT(function)) && h->rings_seen < h->sum.rings) {
		warn("'%s' was hooked in %s, but no call of it was seen. Some rings were not found, "
		     "as when a program has a %s of its own",
		     text, outcomes->first_home[function], ring_directory());
	} else if (!(h->called & BIT(function))) {
		warn("'%s' was hooked in %s, but was never called, or never returned", text,
		     outcomes->first_home[function]);
	}
}

static enum status judge(struct hooking *h)
{
	if (!h->hooker.has_heard) {
		warn("nothing was hooked, since no process of the command reached the recorder. Its "
		     "programs may be static, privileged or sandboxed, or be run without LD_PRELOAD "
		     "and " HOOK_VARIABLE ", or in another network namespace");
		return STATUS_USAGE;
	}
	for (unsigned int i = 0; i < asked_functions.count; i++)
		warn_of_function(h, i);
	return h->hooker.outcomes.hooked == BIT(asked_functions.count) - 1 ? STATUS_DONE :
									     STATUS_USAGE;
}

enum status hooking_close(struct hooking *h, bool command_ran)
{
	enum status status;

	if (!h)
		return STATUS_DONE;
	status = h->hooker.has_ended_command ? STATUS_USAGE : command_ran ? judge(h) : STATUS_DONE;
	forget_files(&h->hooker.files);
	outcomes_free(&h->hooker.outcomes);
	free(h->hooker.unreadable);
	free(h);
	return status;
}
