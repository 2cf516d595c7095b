// SPDX-License-Identifier: MIT
#include "probe/session/options.h"

#include <string.h>

enum { OPTIONS_MAX_BYTES = 4096 };

int read_options(const void *given, void *options, size_t size, const char *type,
		 struct rawpmu_error *error)
{
	size_t given_size = given ? *(const size_t *)given : 0;

	memset(options, 0, size);
	if (!given)
		return 0;
	if (given_size <= sizeof(size_t) || given_size > OPTIONS_MAX_BYTES)
		return fail(error, EINVAL, "opts.size is %zu: set it to sizeof(struct %s)",
			    given_size, type);
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return fail(error, E2BIG,
				    "opts has a member that librawpmu " RAWPMU_VERSION
				    " does not know: upgrade the library");
	memcpy(options, given, MIN(size, given_size));
	return 0;
}
