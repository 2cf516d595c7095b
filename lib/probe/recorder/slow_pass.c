// SPDX-License-Identifier: MIT
#include "probe/recorder/slow_pass.h"
#include "common/cpu/tsc.h"

#include <sys/sdt.h>

void report_if_slow(const struct region *region, const struct record *record)
{
	const struct record_layout *layout = &region->layout;
	const struct session *s = region->session;
	const int64_t *costs = region->costs.of[record_probe_kind(record)][INTERVAL_PASS];
	int64_t ticks = (int64_t)(record->tsc[1] - record->tsc[0]) - costs[0],
		counts[RAWPMU_MAX_COUNTERS];
	unsigned int flags, quantity = 1;

	if (ticks <= (int64_t)region->threshold_ticks)
		return;
	flags = record_flags(record, layout, word_is_perfs(s));
	for (unsigned int i = 0; i < RAWPMU_MAX_COUNTERS; i++)
		counts[i] = RAWPMU_NO_COUNT;
	for_each_bit(event, counts_hold(word_is_perfs(s), flags) ? region->chosen : 0)
		counts[event] =
			record_difference(record, layout, 0, layout->marks + 1, quantity++) -
			costs[1 + event];
	STAP_PROBE6(rawpmu, slow_pass, (const char *)region->name, record->tag,
		    ticks_to_ns(ticks, s->tsc_khz), flags, (const int64_t *)counts,
		    s->counters.count);
}
