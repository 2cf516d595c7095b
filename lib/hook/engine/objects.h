/* SPDX-License-Identifier: MIT */
/* The program and its libraries, as the loader has them. */
#ifndef HOOK_ENGINE_OBJECTS_H
#define HOOK_ENGINE_OBJECTS_H

#include "hook/engine/state.h"

struct objects {
	struct dl_phdr_info *list; /* The program is first. The caller frees it. */
	size_t count;
};

/* Returns false if memory ran out. */
bool list_objects(struct objects *objects);
/* The executable segment of @object that holds all of these bytes, or NULL. */
const ElfW(Phdr) * code_segment(const struct dl_phdr_info *object, uintptr_t address, size_t bytes);
/* The object whose code holds @address, or NULL. */
const struct dl_phdr_info *object_at(const struct objects *objects, uintptr_t address);

#endif
