// SPDX-License-Identifier: MIT
#include "analysis/flow/sweep.h"
#include "common/support/array.h"

static inline bool comes_first(const struct step *a, const struct step *b)
{
	if (a->run != b->run)
		return a->run < b->run;
	if (a->start_tsc != b->start_tsc)
		return a->start_tsc < b->start_tsc;
	return a->hop != b->hop ? a->hop < b->hop : a->index < b->index;
}

/* Moves the step at @at as far down as the heap's order needs. */
static inline void sift_down(struct sweep *s, size_t at)
{
	struct step *step = s->heap[at];

	for (size_t child; (child = 2 * at + 1) < s->count; at = child) {
		child += child + 1 < s->count && comes_first(s->heap[child + 1], s->heap[child]);
		if (!comes_first(s->heap[child], step))
			break;
		s->heap[at] = s->heap[child];
	}
	s->heap[at] = step;
}

static inline void load(struct sweep *s, struct step *step)
{
	const struct record *record = record_in(&s->records[step->hop], step->block, step->index);

	step->start_tsc = record->tsc[0];
	step->end_tsc = record->tsc[1];
	step->tag = record->tag;
}

bool sweep_start(struct sweep *s, struct records *records, unsigned int count)
{
	*s = (struct sweep){ .records = records };
	for (unsigned int hop = 0; hop < count; hop++) {
		for_each_item(block, records[hop].blocks, records[hop].block_count) {
			struct step step = {
				.block = block, block->first, block->stream->run, hop
			};

			if (block->starts_stream && !array_push(s->steps, s->count, step))
				return false;
		}
	}
	s->heap = calloc(s->count + 1, sizeof(struct step *));
	for (size_t at = s->count; s->heap && at--;) {
		s->heap[at] = &s->steps[at];
		load(s, s->heap[at]);
		sift_down(s, at);
	}
	return s->heap;
}

/* Returns false if the step's stream has no more passes. */
static inline bool move_on(struct sweep *s, struct step *step)
{
	const struct block *block = step->block;

	if (++step->index == block->first + block->count) {
		if (block->next == NO_INDEX)
			return false;
		step->block = &s->records[step->hop].blocks[block->next];
		step->index = step->block->first;
	}
	load(s, step);
	return true;
}

const struct step *sweep_next(struct sweep *s)
{
	if (s->has_begun && s->count) {
		if (!move_on(s, s->heap[0]))
			s->heap[0] = s->heap[--s->count];
		sift_down(s, 0);
	}
	s->has_begun = true;
	return s->count ? s->heap[0] : NULL;
}

uint64_t next_start(struct sweep *s, const struct step *step)
{
	struct step next = *step;

	return move_on(s, &next) ? next.start_tsc : UINT64_MAX;
}

void sweep_end(struct sweep *s)
{
	free(s->heap);
	free(s->steps);
}
