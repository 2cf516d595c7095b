/* SPDX-License-Identifier: MIT */
#ifndef PROBE_RECORDER_SLOW_PASS_H
#define PROBE_RECORDER_SLOW_PASS_H

#include "probe/recorder/region.h"

/* Fires the USDT probe rawpmu:slow_pass if the pass took longer than the region's threshold. */
void report_if_slow(const struct region *region, const struct record *record);

#endif
