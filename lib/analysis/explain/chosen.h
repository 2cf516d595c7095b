/* SPDX-License-Identifier: MIT */
/* Finds why some given passes of a flow's hop were slow, by setting them beside its other passes.
 */
#ifndef ANALYSIS_EXPLAIN_CHOSEN_H
#define ANALYSIS_EXPLAIN_CHOSEN_H

#include "analysis/explain/attribution.h"

/* The sample has room for this many in any region. */
enum { MOST_CHOSEN = 1000 };

/*
 * @indexes has from 1 to MOST_CHOSEN of the hop's passes. The first is also judged apart. The
 * findings are empty if none of the passes is slower than the median.
 */
int attribute_chosen(const struct selection *messages, unsigned int hop, const uint32_t *indexes,
		     size_t count, struct attribution *attribution, struct rawpmu_error *error);

#endif
