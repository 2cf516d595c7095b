/* SPDX-License-Identifier: MIT */
/* Learns what each event costs in an ordinary pass. */
#ifndef ANALYSIS_EXPLAIN_PRICES_H
#define ANALYSIS_EXPLAIN_PRICES_H

#include "analysis/explain/baseline.h"

/* Improves on the baseline's prior .prices, and fills in .unpriced_sd. */
int learn_prices(struct baseline *baseline, struct rawpmu_error *error);

#endif
