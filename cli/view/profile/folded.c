// SPDX-License-Identifier: MIT
#include "view/profile/folded.h"
#include "os/memory.h"

/* Replaces the characters that would end a frame or a line. */
static void write_name(FILE *out, const char *name, char after)
{
	for (; *name; name++)
		putc_unlocked(*name == ';' ? ':' : (unsigned char)*name < ' ' ? '?' : *name, out);
	putc_unlocked(after, out);
}

static void write_stack(FILE *out, const struct profile *p, size_t frame)
{
	const char *names[1 + MAX_CALLERS];
	size_t depth = 0;

	for (; frame != ROOT_FRAME; frame = frame_caller(p, frame))
		names[depth++] = frame_function(p, frame)->name;
	while (depth--)
		write_name(out, names[depth], depth ? ';' : ' ');
}

void write_folded(FILE *out, const struct profile *p)
{
	for (unsigned int column = 0; column < p->data->column_count; column++) {
		double *in_callees = allocate(p->frames.count, sizeof(*in_callees));

		/* A line has a frame's own weight. Going backwards adds up its callees' first. */
		for (size_t frame = p->frames.count - 1; frame != ROOT_FRAME; frame--) {
			double weight = amount_at(p, &p->by_frame, frame, column, CHOSEN)->weight;

			in_callees[frame_caller(p, frame)] += weight;
			if (weight <= in_callees[frame])
				continue;
			if (p->data->column_count > 1)
				write_name(out, p->data->columns[column]->name, ';');
			write_stack(out, p, frame);
			fprintf(out, "%.0f\n", weight - in_callees[frame]);
		}
		free(in_callees);
	}
}
