/* SPDX-License-Identifier: MIT */
/* The hooked process's side of common/hooking/protocol.h. */
#ifndef HOOK_ENGINE_ORDERS_H
#define HOOK_ENGINE_ORDERS_H

#include "hook/engine/objects.h"

/* Shows the recorder the @offered objects and patches them as it says, or reports why it cannot. */
void take_orders(const struct objects *offered, uint32_t hooked, bool is_start);

#endif
