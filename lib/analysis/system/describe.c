// SPDX-License-Identifier: MIT
#include "analysis/system/describe.h"

void describe_modifiers(const struct event *event, bool leads, struct perf_event_attr *attr)
{
	unsigned int sides = event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST);

	attr->exclude_host = sides == MODIFIER_GUEST;
	attr->exclude_guest = sides == MODIFIER_HOST;
	attr->exclude_idle = !!(event->modifiers & MODIFIER_NOT_IDLE);
	attr->pinned = leads && event->modifiers & MODIFIER_PINNED;
	attr->exclusive = leads && event->modifiers & MODIFIER_EXCLUSIVE;
}

void describe_system_part(const struct event *event, const struct system_part *part,
			  struct perf_event_attr *attr)
{
	/* A breakpoint's address and length share their places with config1 and config2. */
	*attr = (struct perf_event_attr){ .size = sizeof(*attr),
					  .type = part->type,
					  .config = part->configs[0],
					  .config1 = part->configs[1],
					  .config2 = part->configs[2],
					  .bp_type = part->breakpoint_type,
					  .exclude_user = !(event->modes & MODE_USER),
					  .exclude_kernel = !(event->modes & MODE_KERNEL),
					  .exclude_hv = !(event->modes & MODE_KERNEL) };
	describe_modifiers(event, true, attr);
}
