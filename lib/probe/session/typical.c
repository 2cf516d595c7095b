// SPDX-License-Identifier: MIT
#include "probe/session/typical.h"
#include "common/support/median.h"

#include <stdlib.h>

int64_t typical_value(int64_t *samples, size_t count, uint64_t step)
{
	int64_t middle = median(samples, count), sum = 0, near = 0;
	int64_t reach = MAX(samples[3 * count / 4] - samples[count / 4], (int64_t)step) * 3 / 2;

	for (size_t i = 0; i < count; i++) {
		if (llabs(samples[i] - middle) > reach)
			continue;
		sum += samples[i] - middle;
		near++;
	}
	return near ? middle + (sum + (sum < 0 ? -near : near) / 2) / near : middle;
}
