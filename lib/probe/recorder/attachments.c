// SPDX-License-Identifier: MIT
#include "probe/recorder/attachments.h"

/* A reader may be loading the same words, and will drop what it has loaded. */
static void store_words(char *to, const int64_t *from, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		__atomic_store_n((int64_t *)to + i, __atomic_load_n(&from[i], __ATOMIC_ACQUIRE),
				 __ATOMIC_RELEASE);
}

/* Whether they are spoiled is asked last, since a signal handler can come during the copy. */
void copy_attachments(struct region *region, char *copy)
{
	static const int64_t unknown[RAWPMU_MAX_VALUES] = { RAWPMU_NO_COUNT, RAWPMU_NO_COUNT,
							    RAWPMU_NO_COUNT, RAWPMU_NO_COUNT };
	const struct record_layout *layout = &region->layout;
	const struct attachments *given = &region->recorder->handle.attachments;
	const struct record *record = &region->recorder->handle.record;
	int64_t arrival = __atomic_load_n(&given->arrival, __ATOMIC_ACQUIRE);
	bool arrived = __atomic_load_n(&record->has_arrival, __ATOMIC_ACQUIRE) &&
		       arrival != RAWPMU_NO_COUNT && record->opener == OPENER_CURRENT &&
		       record_has_its_marks(record, layout);
	char *values = copy + values_offset(layout);

	store_words(values, given->values, layout->values);
	if (record->tsc[0] <= __atomic_load_n(&given->spoiled_until, __ATOMIC_RELAXED))
		store_words(values, unknown, layout->values);
	else if (arrived)
		__atomic_store_n((uint64_t *)(copy + offsetof(struct record, path)),
				 pack_arrival(arrival), __ATOMIC_RELEASE);
	forget_values(region->recorder);
}
