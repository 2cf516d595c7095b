/* SPDX-License-Identifier: MIT */
/* The units in which users type a length of time. */
#ifndef COMMON_SUPPORT_TIME_UNIT_H
#define COMMON_SUPPORT_TIME_UNIT_H

#include "common/support/text.h"

#include <string.h>

/* The nanoseconds in the unit with which @text starts, or 0. *@end is what follows the unit. */
static inline double parse_time_unit(const char *text, const char **end)
{
	/* After "us" come the micro sign, and the small and the capital Greek mu. */
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },	  { "us", 1e3 }, { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 },
		      { "\u039cs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };

	*end = text;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (has_prefix(text, units[i].name)) {
			*end += strlen(units[i].name);
			return units[i].ns;
		}
	}
	return 0;
}

/*
 * Reads all of @text as a length of time, such as 250us, 1.5 h or 1h30m. A bare number is in units
 * of @bare_ns, or is refused if that is 0. The result is from 0 to some thirty years.
 */
bool parse_duration(const char *text, double bare_ns, double *ns);

#endif
