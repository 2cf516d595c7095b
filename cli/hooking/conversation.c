// SPDX-License-Identifier: MIT
#include "hooking/conversation.h"
#include "common/support/text.h"
#include "hooking/absence.h"
#include "hooking/board.h"
#include "hooking/remarks.h"
#include "os/memory.h"

#include <unistd.h>

enum { MOST_OBJECTS = 16384 };

struct conversation {
	struct hooker *hooker;
	int socket;
	bool is_broken, has_timed_out;
	bool has_unreadable;
	struct loaded_files loaded;
	uint32_t hooked, refused; /* masks of the functions, for this conversation */
	struct candidate chosen[MOST_HOOKS];
	struct place {
		unsigned int object;
		uint64_t address;
	} places[MOST_HOOKS]; /* what was patched, which for an IFUNC is not what was chosen */
};

uint32_t unseen_functions(const struct hooker *hooker)
{
	return (BIT(asked_functions.count) - 1) &
	       ~(hooker->outcomes.hooked | hooker->outcomes.refused);
}

static bool receive(struct conversation *c, void *message, size_t bytes, int *passed)
{
	errno = 0;
	c->is_broken = !hook_receive(c->socket, message, bytes, passed);
	c->has_timed_out = c->is_broken && errno == EAGAIN;
	return !c->is_broken;
}

static void receive_files(struct conversation *c, const struct hook_hello *hello)
{
	struct hooker *hooker = c->hooker;
	struct hook_object object;
	int fd;

	while (c->loaded.count < hello->object_count && receive(c, &object, sizeof(object), &fd)) {
		struct known_file *file = NULL;

		object.path[sizeof(object.path) - 1] = 0;
		if (fd >= 0)
			file = know_file(&hooker->files, &hooker->launch, fd, object.path,
					 hello->is_start && !c->loaded.count);
		push(c->loaded.list, c->loaded.count, file);
		if (file || has_prefix(object.path, "linux-vdso.so"))
			continue;
		c->has_unreadable = true;
		hooker->unreadable = hooker->unreadable ?: format_text("%s", object.path);
	}
}

/* Returns the error of the process's answer, or of the conversation. */
static int give_order(struct conversation *c, const struct hook_order *order, int lent,
		      struct hook_answer *answer)
{
	int passed = -1;

	c->is_broken = !hook_send(c->socket, order, sizeof(*order), lent);
	if (c->is_broken || !receive(c, answer, sizeof(*answer), &passed))
		return fail(&answer->error, EPIPE, "the process did not answer");
	if (passed >= 0)
		close(passed);
	answer->error.text[sizeof(answer->error.text) - 1] = 0;
	make_printable(answer->error.text);
	return answer->error.code ? -EIO : 0;
}

static int follow_ifunc(struct conversation *c, struct place *place, struct hook_answer *answer)
{
	struct hook_order order = { ORDER_RESOLVE, place->object, .resolver = place->address };

	if (give_order(c, &order, -1, answer))
		return -EIO;
	if (answer->object >= c->loaded.count || !c->loaded.list[answer->object])
		return fail(
			&answer->error, EIO,
			"it is an IFUNC, and the code that it chose is in no file that can be read");
	*place = (struct place){ answer->object, answer->address };
	return 0;
}

static int patch(struct conversation *c, unsigned int function, struct hook_answer *answer)
{
	const struct place *place = &c->places[function];
	const struct plan *plan = plan_for(c->loaded.list[place->object], place->address);
	struct hook_order order = { ORDER_PATCH, place->object, .function = function,
				    .options = asked_functions.options[function],
				    .moved = plan->moved };
	int lent, result;

	for_each_bit(other, c->hooked)
		if (c->places[other].object == place->object &&
		    c->places[other].address == place->address)
			return fail(&answer->error, EEXIST, "it is the same code as '%s'",
				    asked_functions.specs[other].text);
	if (plan->refusal)
		return fail(&answer->error, ENOTSUP, "%s", plan->refusal);
	lent = board_lend(c->hooker->board);
	if (lent < 0)
		return fail(&answer->error, EIO, "the recorder cannot share its memory: %s",
			    errno_text(errno));
	result = give_order(c, &order, lent, answer);
	close(lent);
	return result;
}

static void refuse(struct conversation *c, unsigned int function, const char *file,
		   const char *reason, const char *advice)
{
	c->refused |= BIT(function);
	note_refused(&c->hooker->outcomes, function, file, reason, advice);
}

static void hook_chosen(struct conversation *c, unsigned int function,
			const struct candidate *chosen)
{
	struct place *place = &c->places[function];
	struct hook_answer answer;

	c->chosen[function] = *chosen;
	*place = (struct place){ chosen->object, chosen->match->address };
	if ((!chosen->match->is_ifunc || !follow_ifunc(c, place, &answer)) &&
	    !patch(c, function, &answer))
		c->hooked |= BIT(function);
	else if (!c->is_broken)
		refuse(c, function, chosen->file->name, answer.error.text, "");
}

static void hook_function(struct conversation *c, unsigned int function, bool is_hooked)
{
	struct candidates found = find_candidates(&c->loaded, function);
	const struct function_spec *spec = &asked_functions.specs[function];
	SCOPED_BUFFER(advice);

	if (found.count && is_hooked) {
		say_once(&c->hooker->outcomes,
			 "%s, which was opened later, also has a '%s', and that one is not hooked",
			 found.list->file->name, spec->name);
	} else if (found.count > 1) {
		buffer_add(&advice, ". Give one of:");
		list_candidates(&found, function, &advice);
		refuse(c, function, found.list->file->name, "the name is ambiguous",
		       buffer_text(&advice));
	} else if (found.count) {
		hook_chosen(c, function, found.list);
	}
	free(found.list);
}

/* What the process's files can do between them. One that could not be read can do anything. */
static struct object_traits traits_of_process(const struct conversation *c, uint32_t *searched)
{
	struct object_traits all = { .loads_code = c->has_unreadable, .forks = c->has_unreadable };

	*searched = 0;
	for_each_item(file, c->loaded.list, c->loaded.count) {
		if (!*file || (*file)->is_ours)
			continue;
		all.loads_code |= (*file)->traits.loads_code;
		all.forks |= (*file)->traits.forks;
		*searched |= (*file)->searched;
	}
	return all;
}

/*
 * A run that cannot give what was asked for is ended before main. A library that is not loaded may
 * yet be opened by glibc itself. A wrapper such as taskset, which can only become another program,
 * leaves the command fresh.
 */
static void judge_command(struct conversation *c, pid_t pid)
{
	struct hooker *hooker = c->hooker;
	uint32_t searched, hopeless;
	struct object_traits traits = traits_of_process(c, &searched);

	hopeless = traits.loads_code ? 0 : searched & ~(c->hooked | c->refused);
	if (traits.forks || c->hooked)
		hooker->fresh_command = 0;
	if (!hopeless && !c->refused)
		return;
	kill(pid, SIGKILL);
	hooker->has_ended_command = true;
	for_each_bit(function, hopeless) {
		SCOPED_TEXT(text, explain_absence(&hooker->files, function, NULL));

		say_once(&hooker->outcomes, "%s", text);
	}
}

static void conclude(struct conversation *c, pid_t pid)
{
	struct outcomes *outcomes = &c->hooker->outcomes;

	for_each_bit(function, c->hooked) {
		note_hooked(outcomes, function, c->chosen[function].file->name);
		remark_on_hook(outcomes, &c->loaded, function, &c->chosen[function]);
	}
	if (c->has_timed_out) {
		SCOPED_TEXT(text, format_text("process %d stopped answering while it was being "
					      "hooked, and goes on without some of its hooks",
					      pid));

		note_missed_calls(outcomes, text);
	}
}

void converse(struct hooker *hooker, int socket, pid_t pid, const struct hook_hello *hello)
{
	struct conversation c = { .hooker = hooker, .socket = socket };

	if (!hello->object_count || hello->object_count > MOST_OBJECTS)
		return;
	trim_files(&hooker->files);
	receive_files(&c, hello);
	hooker->has_heard |= !c.is_broken;
	for (unsigned int i = 0; i < asked_functions.count && !c.is_broken; i++)
		hook_function(&c, i, hello->hooked & BIT(i));
	if (pid && pid == hooker->fresh_command && hello->is_start && !c.is_broken)
		judge_command(&c, pid);
	else if (pid == hooker->fresh_command)
		hooker->fresh_command = 0;
	if (!hooker->has_ended_command)
		conclude(&c, pid);
	for_each_item(file, c.loaded.list, c.loaded.count)
		if (*file)
			close_file(*file);
	free(c.loaded.list);
}
