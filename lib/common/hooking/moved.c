// SPDX-License-Identifier: MIT
#include "common/hooking/moved.h"

#include <string.h>

bool place_prologue(const struct moved_prologue *moved, uint64_t bias, uint64_t call_routine,
		    uint64_t address, uint8_t *to)
{
	memcpy(to, moved->code, moved->code_bytes);
	for (unsigned int i = 0; i < moved->fixup_count; i++) {
		const struct fixup *fixup = &moved->fixups[i];
		int64_t distance = (int64_t)(bias + fixup->target - (address + fixup->end));
		int32_t displacement = (int32_t)distance;

		if (displacement != distance)
			return false;
		memcpy(to + fixup->at, &displacement, sizeof(displacement));
	}
	if (moved->call.resume)
		memcpy(to + moved->call.routine_at, &call_routine, sizeof(call_routine));
	return true;
}
