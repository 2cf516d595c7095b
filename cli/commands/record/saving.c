// SPDX-License-Identifier: MIT
#include "commands/record/saving.h"

#include <string.h>

static void look_at_finished_ring(const struct live_ring *ring, void *data)
{
	struct recording *r = data;

	find_shortfalls(ring, &r->shortfalls);
	note_named_thread(&r->threads, &ring->stream);
	note_surveyed_ring(&r->survey, ring);
	hooking_note_ring(r->hooking, ring);
}

static void keep_losses(struct recording *r, const struct live *live)
{
	const char *text = buffer_text(&live->losses);

	for (int length; r->losses.length < MOST_LOSS_BYTES && (length = (int)strcspn(text, "\n"));
	     text += length + !!text[length])
		buffer_add_note(&r->losses, "%.*s", length, text);
}

/* Each ring goes on from where it was, so no pass can fall between two files. */
static void rotate_if_due(struct live *live, void *data)
{
	struct recording *r = data;

	settle_output(&r->output);
	if (!next_file_is_due(&r->output))
		return;
	live_flush(live, &r->output.writer);
	save_clock(&r->output.writer);
	if (!begin_next_file(&r->output))
		return;
	save_clock(&r->output.writer);
	live_describe_again(live);
	/* Otherwise one program's trouble would cast doubt on every later file. */
	if (live->all) {
		keep_losses(r, live);
		live_forget_losses(live);
	}
}

struct live reader_for(struct recording *r)
{
	const struct record_request *request = r->request;

	return (struct live){ .pid = request->pid,
			      .all = request->all,
			      .packs = true,
			      .slower_than_ns = request->slower_than_ns,
			      .context = request->context,
			      .on_last_drain = look_at_finished_ring,
			      .between_chunks = rotate_if_due,
			      .data = r };
}

double save_passes(struct recording *r, struct live *live, struct pace *pace)
{
	double pause;

	hooking_report_losses(r->hooking, live);
	pause = keep_up(live, &r->output.writer, pace);
	rotate_if_due(live, r);
	return pause;
}

void stop_reading(struct recording *r, struct live *live)
{
	r->earlier = live->earlier;
	r->settling = live->passed_over;
	keep_losses(r, live);
	stop_recording(live);
}
