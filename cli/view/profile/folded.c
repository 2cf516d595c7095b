// SPDX-License-Identifier: MIT
/* Stacks in the form that flame-graph tools read: "outer;inner WEIGHT". */
#include "commands/profile/profile.h"

static void write_name(FILE *out, const char *name, char after)
{
	for (; *name; name++)
		putc_unlocked(*name == ';' ? ':' : (unsigned char)*name < ' ' ? '?' : *name, out);
	putc_unlocked(after, out);
}

static void write_stack(FILE *out, const struct profile *p, size_t frame)
{
	uint32_t stack[1 + MAX_DEPTH];
	size_t depth = 0;

	for (; frame; frame = p->frames.pairs[frame].key)
		stack[depth++] = p->frames.pairs[frame].value;
	while (depth--)
		write_name(out, p->places.functions[stack[depth]].name, depth ? ';' : ' ');
}

void write_folded(FILE *out, const struct profile *p)
{
	for (unsigned int column = 0; column < p->data.column_count; column++) {
		double *in_callees = allocate(p->frames.count, sizeof(*in_callees));

		/* A caller's row comes before its callees'. */
		for (size_t frame = p->frames.count - 1; frame; frame--) {
			double weight = amount_at(p, &p->by_frame, frame, column, CHOSEN)->weight;

			in_callees[p->frames.pairs[frame].key] += weight;
			if (weight <= in_callees[frame])
				continue;
			if (p->data.column_count > 1)
				write_name(out, p->data.columns[column]->name, ';');
			write_stack(out, p, frame);
			fprintf(out, "%.0f\n", weight - in_callees[frame]);
		}
		free(in_callees);
	}
}
