// SPDX-License-Identifier: MIT
#include "probe/session/notes.h"

#include <stdlib.h>
#include <string.h>

/* Each copy has twice the room that it first needs, so the outgrown ones take little memory. */
struct notes_copy {
	struct notes_copy *outgrown;
	size_t capacity;
	char text[];
};

static bool copy_draft(struct notes *notes)
{
	struct notes_copy *copy = notes->published;
	size_t bytes = notes->draft.length + 1;

	if (!copy || copy->capacity < bytes) {
		copy = calloc(1, sizeof(*copy) + 2 * bytes);
		if (!copy)
			return false;
		copy->outgrown = notes->published;
		copy->capacity = 2 * bytes;
	}
	memcpy(copy->text, buffer_text(&notes->draft), bytes);
	__atomic_store_n(&notes->published, copy, __ATOMIC_RELEASE);
	return true;
}

int notes_publish(struct notes *notes, struct rawpmu_error *error)
{
	if (!notes->draft.failed && copy_draft(notes))
		return 0;
	notes_discard(notes);
	return out_of_memory(error);
}

void notes_discard(struct notes *notes)
{
	buffer_free(&notes->draft);
	buffer_add(&notes->draft, "%s", notes_text(notes));
}

const char *notes_text(const struct notes *notes)
{
	const struct notes_copy *copy = __atomic_load_n(&notes->published, __ATOMIC_ACQUIRE);

	return copy ? copy->text : "";
}

void notes_free(struct notes *notes)
{
	while (notes->published) {
		struct notes_copy *copy = notes->published;

		notes->published = copy->outgrown;
		free(copy);
	}
	buffer_free(&notes->draft);
}
