/* SPDX-License-Identifier: MIT */
/* Putting the jump to a stub into code that is not yet running. */
#ifndef HOOK_ENGINE_PATCH_H
#define HOOK_ENGINE_PATCH_H

#include "hook/engine/objects.h"

/* Changes nothing if it fails. */
int patch_function(const struct dl_phdr_info *object, const struct hook_order *order,
		   struct rawpmu_error *error);
/*
 * Forgets the patches of libraries that have been closed, and returns the mask of the others. An
 * object that is only now @starting may have been loaded in the place of one.
 */
uint32_t patched_functions(const struct objects *loaded, const struct dl_phdr_info *starting);

#endif
