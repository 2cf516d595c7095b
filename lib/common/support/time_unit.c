// SPDX-License-Identifier: MIT
#include "common/support/time_unit.h"

#define LONGEST_NS 1e18

static double parse_any_unit(const char *text, const char **end)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "min", 60 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	double ns = parse_time_unit(text, end);

	for (size_t i = 0; !ns && i < ARRAY_SIZE(units); i++) {
		if (has_prefix(text, units[i].name)) {
			*end += strlen(units[i].name);
			ns = units[i].seconds * 1e9;
		}
	}
	return ns;
}

bool parse_duration(const char *text, double bare_ns, double *ns)
{
	*ns = 0;
	text = skip_space(text);
	do {
		const char *end;
		double number = parse_double(text, &end), unit;

		if (end == text || (!is_digit(*text) && *text != '.'))
			return false;
		unit = parse_any_unit(skip_space(end), &end);
		text = skip_space(end);
		if (!unit && (*text || !bare_ns))
			return false;
		*ns += number * (unit ?: bare_ns);
		bare_ns = 0;
	} while (*text);
	return *ns < LONGEST_NS;
}
