/* SPDX-License-Identifier: MIT */
/* Lists the events that only stat counts. */
#ifndef CLI_COMMANDS_LIST_SYSTEM_EVENTS_H
#define CLI_COMMANDS_LIST_SYSTEM_EVENTS_H

#include "commands/list/listing.h"

/* They are the same for each type of core, so the section is empty unless @is_first_type. */
void list_system_events(struct listing *l, bool is_first_type);

#endif
