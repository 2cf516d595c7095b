// SPDX-License-Identifier: MIT
#include "common/cpu/pins.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

static int add_pin(char *item, struct pins *pins, struct rawpmu_error *error)
{
	char *equals = strrchr(item, '=');
	uint64_t cpu;

	if (pins->count == MOST_PINS)
		return fail(error, E2BIG, "too many threads: the limit is %d", MOST_PINS);
	if (!equals || equals == item || !parse_unsigned(trim(equals + 1), 10, &cpu) ||
	    cpu > INT32_MAX)
		return fail(error, EINVAL, "'%s' is not a thread's name, '=' and a CPU", item);
	*equals = 0;
	copy_text(pins->list[pins->count].thread, THREAD_NAME_BYTES, trim(item));
	pins->list[pins->count++].cpu = (int)cpu;
	return 0;
}

int pins_parse(const char *text, struct pins *pins, struct rawpmu_error *error)
{
	char *copy = strdup(text), *rest = copy;
	int result = copy ? 0 : out_of_memory(error);

	pins->count = 0;
	for (char *item; !result && (item = strsep(&rest, ",\n"));)
		if (*(item = trim(item)))
			result = add_pin(item, pins, error);
	free(copy);
	return result;
}
