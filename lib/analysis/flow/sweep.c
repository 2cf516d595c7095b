// SPDX-License-Identifier: MIT
#include "analysis/flow/sweep.h"
#include "common/support/array.h"

enum { LOOK_AHEAD = 8 };

static inline bool comes_first(const struct step *a, const struct step *b)
{
	if (a->run != b->run)
		return a->run < b->run;
	if (a->start_tsc != b->start_tsc)
		return a->start_tsc < b->start_tsc;
	return a->hop != b->hop ? a->hop < b->hop : a->index < b->index;
}

/* Puts @step at @at, or as far below it as the heap's order needs. */
static inline void sift_down(struct sweep *s, size_t at, struct step step)
{
	for (size_t child; (child = 2 * at + 1) < s->count; at = child) {
		child += child + 1 < s->count && comes_first(&s->heap[child + 1], &s->heap[child]);
		if (!comes_first(&s->heap[child], &step))
			break;
		s->heap[at] = s->heap[child];
	}
	s->heap[at] = step;
}

static inline struct step step_at(struct sweep *s, unsigned int hop, const struct block *block,
				  uint32_t index)
{
	uint32_t last = block->first + block->count - 1;
	const struct record *record = record_in(&s->records[hop], block, index);
	size_t ahead = (size_t)MIN(last - index, LOOK_AHEAD) * block->record_bytes;

	s->coming_tag = ((const struct record *)((const char *)record + ahead))->tag;
	return (struct step){ record->tsc[0], record->tsc[1],	  record->tag, block,
			      index,	      block->stream->run, hop };
}

bool sweep_start(struct sweep *s, struct records *records, unsigned int count)
{
	*s = (struct sweep){ .records = records };
	for (unsigned int hop = 0; hop < count; hop++)
		for_each_item(block, records[hop].blocks, records[hop].block_count)
			if (block->starts_stream &&
			    !array_push(s->heap, s->count, step_at(s, hop, block, block->first)))
				return false;
	for (size_t at = s->count / 2; at--;)
		sift_down(s, at, s->heap[at]);
	return true;
}

bool sweep_next(struct sweep *s, struct step *step)
{
	const struct block *block;
	struct step next;

	if (!s->count)
		return false;
	*step = *s->heap;
	block = step->block;
	s->continues = true;
	if (step->index + 1 < block->first + block->count) {
		next = step_at(s, step->hop, block, step->index + 1);
	} else if (block->next != NO_INDEX) {
		block = &s->records[step->hop].blocks[block->next];
		next = step_at(s, step->hop, block, block->first);
	} else {
		s->continues = false;
		next = s->heap[--s->count];
	}
	s->next_tsc = next.start_tsc;
	sift_down(s, 0, next);
	return true;
}

void sweep_end(struct sweep *s)
{
	free(s->heap);
}
