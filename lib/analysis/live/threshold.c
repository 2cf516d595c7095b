// SPDX-License-Identifier: MIT
#include "analysis/live/threshold.h"
#include "common/support/hash.h"

#include <fcntl.h>

static uint64_t key_of(const struct live_ring *r)
{
	uint64_t key = hash_of(r->ring->process + r->id.pid);

	for (const char *at = r->stream.name; *at; at++)
		key = hash_of(key + *at);
	return key;
}

/* Its place among the thresholds that are remembered, or the number of those. */
static size_t find_set(const struct live *live, uint64_t key)
{
	size_t at = 0;

	while (at < MIN(live->thresholds_set, MOST_SET_THRESHOLDS) &&
	       live->thresholds[at].key != key)
		at++;
	return at;
}

void start_thinning(const struct live *live, struct live_ring *r)
{
	size_t at = find_set(live, key_of(r));

	r->pending.slower_than_ns = at < MIN(live->thresholds_set, MOST_SET_THRESHOLDS) ?
					    live->thresholds[at].ns :
					    live->slower_than_ns;
	if (!live->scanned && !live->recorder)
		r->threshold_requests =
			__atomic_load_n(&r->ring->threshold_requests, __ATOMIC_RELAXED);
	fcntl(r->fd, F_OFD_SETLK,
	      &(struct flock){ .l_type = F_RDLCK, .l_start = RING_LOCK_THINNER, .l_len = 1 });
}

void follow_threshold(struct live *live, struct live_ring *r)
{
	uint32_t requests = __atomic_load_n(&r->ring->threshold_requests, __ATOMIC_ACQUIRE);
	int64_t ns = __atomic_load_n(&r->ring->slower_than_ns, __ATOMIC_RELAXED);
	size_t at;

	if (requests == r->threshold_requests || ns <= 0 || ns >= (int64_t)MOST_TICKS)
		return;
	r->threshold_requests = requests;
	r->pending.slower_than_ns = ns;
	at = find_set(live, key_of(r));
	if (at == MIN(live->thresholds_set, MOST_SET_THRESHOLDS))
		at = live->thresholds_set++ % MOST_SET_THRESHOLDS;
	live->thresholds[at] = (struct set_threshold){ key_of(r), ns };
}

bool request_threshold(const struct live_ring *r, int64_t slower_than_ns)
{
	__atomic_store_n(&r->ring->slower_than_ns, slower_than_ns, __ATOMIC_RELAXED);
	__atomic_add_fetch(&r->ring->threshold_requests, 1, __ATOMIC_RELEASE);
	return r->fd < 0 || byte_is_locked(r->fd, RING_LOCK_THINNER);
}
