/* SPDX-License-Identifier: MIT */
/* Places events, and names the ones that clash when they do not fit. */
#ifndef COMMON_PLACEMENT_CLASH_H
#define COMMON_PLACEMENT_CLASH_H

#include "common/placement/search.h"

/* Like place_events(), but a failure is -ENOSPC or -ENOMEM, with the reason in @error. */
int place_or_explain(const struct event_list *list, const struct counter_set *set,
		     unsigned int max_rounds, struct assignment *assignments,
		     struct rawpmu_error *error);

#endif
