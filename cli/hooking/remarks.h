/* SPDX-License-Identifier: MIT */
/* Tells the user where a hooked function's passes are not simply its calls in the source. */
#ifndef CLI_HOOKING_REMARKS_H
#define CLI_HOOKING_REMARKS_H

#include "hooking/choice.h"
#include "hooking/outcomes.h"

void remark_on_hook(struct outcomes *outcomes, const struct loaded_files *loaded,
		    unsigned int function, const struct candidate *chosen);

#endif
