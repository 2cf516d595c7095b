// SPDX-License-Identifier: MIT
#include "analysis/live/copy.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_FRESH_LOOKS = 64 };

size_t ring_copy(const struct ring *ring, const char *records, uint64_t capacity,
		 size_t record_bytes, uint64_t *next, uint64_t *dropped, void *to, size_t most)
{
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	uint64_t first = MAX(*next, oldest_whole(head, capacity)), slot = first % capacity, torn;
	size_t count = head < first ? 0 : MIN(MIN(head - first, most), capacity - slot);
	const uint64_t *from = (const uint64_t *)(records + slot * record_bytes);

	/* Each load is an acquire, which keeps them all before the second look at the head. */
	for (size_t i = 0; i < count * record_bytes / 8; i++)
		((uint64_t *)to)[i] = __atomic_load_n(&from[i], __ATOMIC_ACQUIRE);
	head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	torn = MIN(MAX(oldest_whole(head, capacity), first) - first, count);
	if (torn)
		memmove(to, (char *)to + torn * record_bytes, (count - torn) * record_bytes);
	*dropped += first + torn - *next;
	*next = first + count;
	return count - torn;
}

bool freeze_ring(struct live *live, struct live_ring *r)
{
	size_t size = record_bytes(&r->stream.layout);
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);
	uint64_t start = r->next, next = r->next;
	unsigned int fresh_looks = 0;
	struct ring *copy =
		mmap(NULL, r->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		return false;
	for (uint64_t before = ~next; next < head && next != before;) {
		uint64_t overwritten = 0;
		size_t count;

		before = next;
		count = ring_copy(r->ring, (const char *)r->ring + r->data_offset, r->capacity,
				  size, &next, &overwritten, live->buffer,
				  MIN(BATCH_BYTES / size, head - next));
		memcpy((char *)copy + r->data_offset + (next - count) % r->capacity * size,
		       live->buffer, count * size);
		start = overwritten ? next - count : start;
		/* What the writer has taken from the old end, it has added to the new. */
		if (overwritten && fresh_looks++ < MOST_FRESH_LOOKS)
			head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);
	}
	start = MAX(start, oldest_whole(next, r->capacity));
	live->earlier += start - r->next;
	r->next = start;
	*copy = *r->ring;
	copy->head = next;
	r->settings =
		(struct ring_settings *)((char *)copy + ((char *)r->settings - (char *)r->ring));
	munmap(r->ring, r->bytes);
	r->ring = copy;
	r->is_copy |= !r->ended;
	r->ended = true;
	return true;
}
