// SPDX-License-Identifier: MIT
#include "os/huge_pages.h"

#include <sys/prctl.h>

static int huge_pages_as_found;

void forgo_huge_pages(void)
{
	huge_pages_as_found = prctl(PR_GET_THP_DISABLE, 0UL, 0UL, 0UL, 0UL);
	if (huge_pages_as_found >= 0)
		prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
}

/* Bit 0 of the setting says whether huge pages were disabled, and the other bits say how. */
void restore_huge_pages(void)
{
	if (huge_pages_as_found >= 0)
		prctl(PR_SET_THP_DISABLE, huge_pages_as_found & 1UL, huge_pages_as_found & ~1UL,
		      0UL, 0UL);
}
