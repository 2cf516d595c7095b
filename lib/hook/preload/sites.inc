/* SPDX-License-Identifier: MIT */
/* For assembly that is repeated for each site, whose number is then in .Lsite. */
#include "hook/offsets.h"
#include "probe/session/routines.inc"

#define SITE(member) hook_sites + SITE_BYTES * .Lsite + member(%rip)

.macro function name
	.globl \name
	.hidden \name
	.type \name, @function
\name:
.endm
