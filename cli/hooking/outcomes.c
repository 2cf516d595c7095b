// SPDX-License-Identifier: MIT
#include "hooking/outcomes.h"
#include "options/functions.h"
#include "os/memory.h"
#include "os/messages.h"

/* A script can run any number of programs, each with something new to say. */
enum { MOST_SAID_BYTES = 1 << 20, MOST_PENDING_BYTES = 4096 };

void say_once(struct outcomes *outcomes, const char *format, ...)
{
	SCOPED_BUFFER(text);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&text, format, arguments);
	va_end(arguments);
	buffer_add(&text, "\n");
	if (outcomes->said.length > MOST_SAID_BYTES ||
	    strstr(buffer_text(&outcomes->said), buffer_text(&text)))
		return;
	buffer_add(&outcomes->said, "%s", buffer_text(&text));
	for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")) && *line;)
		warn("%s", line);
}

void note_missed_calls(struct outcomes *outcomes, const char *text)
{
	pthread_mutex_lock(&outcomes->lock);
	if (outcomes->losses.length < MOST_PENDING_BYTES)
		buffer_add_note(&outcomes->losses, "%s", text);
	pthread_mutex_unlock(&outcomes->lock);
}

/* A function that is hooked nowhere has no region that could be short of passes. */
static void count_refusals_as_losses(struct outcomes *outcomes, unsigned int function)
{
	struct buffer *refusals = &outcomes->refusals[function];

	if (!(outcomes->hooked & BIT(function)))
		return;
	for (char *rest = refusals->bytes, *line; (line = strsep(&rest, "\n")) && *line;)
		note_missed_calls(outcomes, line);
	buffer_free(refusals);
}

void note_hooked(struct outcomes *outcomes, unsigned int function, const char *file)
{
	const struct function_spec *spec = &asked_functions.specs[function];
	char **first = &outcomes->first_home[function];

	outcomes->hooked |= BIT(function);
	*first = *first ?: format_text("%s", file);
	if (strcmp(*first, file) != 0 && !spec->library)
		say_once(outcomes,
			 "'%s' is hooked in %s and in other files too, and all their calls count. "
			 "Add @LIBRARY or @PROGRAM to choose one",
			 spec->text, *first);
	count_refusals_as_losses(outcomes, function);
}

void note_refused(struct outcomes *outcomes, unsigned int function, const char *file,
		  const char *reason, const char *advice)
{
	const char *text = asked_functions.specs[function].text;
	struct buffer *refusals = &outcomes->refusals[function];

	outcomes->refused |= BIT(function);
	say_once(outcomes, "cannot hook '%s' in %s: %s%s", text, file, reason, advice);
	if (refusals->length < MOST_PENDING_BYTES)
		buffer_add_note(refusals, "in some processes, '%s' is not hooked in %s: %s", text,
				file, reason);
	count_refusals_as_losses(outcomes, function);
}

void hand_over_losses(struct outcomes *outcomes, struct live *live)
{
	SCOPED_BUFFER(losses);

	pthread_mutex_lock(&outcomes->lock);
	losses = outcomes->losses;
	outcomes->losses = (struct buffer){ 0 };
	pthread_mutex_unlock(&outcomes->lock);
	for (char *rest = losses.bytes, *line; (line = strsep(&rest, "\n")) && *line;)
		live_add_loss(live, "%s", line);
}

void outcomes_free(struct outcomes *outcomes)
{
	for (size_t i = 0; i < MOST_HOOKS; i++) {
		free(outcomes->first_home[i]);
		buffer_free(&outcomes->refusals[i]);
	}
	buffer_free(&outcomes->said);
	buffer_free(&outcomes->losses);
}
