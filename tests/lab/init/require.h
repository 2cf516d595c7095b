/* SPDX-License-Identifier: MIT */
#ifndef LAB_INIT_REQUIRE_H
#define LAB_INIT_REQUIRE_H

#include <err.h>
#include <stdbool.h>

/* When the first process exits the kernel panics, and the host then shows the console. */
static inline void require(bool worked, const char *what)
{
	if (!worked)
		err(1, "lab: %s", what);
}

#endif
