/* SPDX-License-Identifier: MIT */
/* Puts the extra time of a sample's slow passes down to causes. */
#ifndef ANALYSIS_EXPLAIN_ATTRIBUTION_H
#define ANALYSIS_EXPLAIN_ATTRIBUTION_H

#include "analysis/explain/findings.h"
#include "analysis/explain/kinds.h"

struct attribution {
	struct findings findings;
	struct kinds kinds;
	uint64_t measured; /* The mask of the causes that some event could have shown. */
	uint64_t unread; /* Of those, the ones whose events hardly any slow pass read. */
	struct finding apart; /* The first cause of the passes that are judged apart; or zeros. */
};

/* The passes in @apart, which may have none, are also judged alone. It changes the sample's counts.
 */
int attribute(struct pass_sample *sample, const struct judged *apart,
	      struct attribution *attribution, struct rawpmu_error *error);

#endif
