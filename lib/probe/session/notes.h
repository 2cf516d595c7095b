/* SPDX-License-Identifier: MIT */
/*
 * A session's notes. A program may keep the pointer that rawpmu_notes() gave it until the session
 * closes, while a growing buffer moves its text. So notes are written in a draft, and then copied
 * to memory that stays where it is.
 */
#ifndef PROBE_SESSION_NOTES_H
#define PROBE_SESSION_NOTES_H

#include "common/support/buffer.h"

/* All zeros is no notes. */
struct notes {
	struct buffer draft; /* the published lines, and any that have been added since */
	struct notes_copy *published;
};

/* Makes the draft what notes_text() returns. If memory ran out, drops the new lines and fails. */
int notes_publish(struct notes *notes, struct rawpmu_error *error);
/* Drops the lines that were added to the draft since it was last published. */
void notes_discard(struct notes *notes);
/* The published lines. The pointer is valid until notes_free(). */
const char *notes_text(const struct notes *notes);
void notes_free(struct notes *notes);

#endif
