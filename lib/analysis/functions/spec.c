// SPDX-License-Identifier: MIT
#include "analysis/functions/spec.h"
#include "common/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *trimmed_copy(const char *text, size_t length)
{
	char *copy = strndup(text, length), *trimmed = copy ? strdup(trim(copy)) : NULL;

	free(copy);
	return trimmed;
}

int spec_parse(struct function_spec *spec, const char *text, struct rawpmu_error *error)
{
	const char *at = strchrnul(text, '@');

	*spec = (struct function_spec){ .name = trimmed_copy(text, at - text),
					.library = *at ? trimmed_copy(at + 1, strlen(at + 1)) :
							 NULL };
	if (!spec->name || (*at && !spec->library))
		return out_of_memory(error);
	if (!*spec->name || (*at && !*spec->library))
		return fail(error, EINVAL, "give NAME or NAME@LIBRARY, such as malloc@libc");
	if (*at && *spec->library == '@')
		return fail(error, EINVAL,
			    "leave the version out: the default one is taken, and any other can "
			    "be given as 0xADDRESS@LIBRARY");
	spec->is_address = has_prefix(spec->name, "0x");
	if (spec->is_address && !parse_unsigned(spec->name + 2, 16, &spec->address))
		return fail(error, EINVAL, "an address is 0x and up to 16 hexadecimal digits");
	if (asprintf(&spec->text, "%s%s%s", spec->name, *at ? "@" : "", spec->library ?: "") >= 0)
		return 0;
	spec->text = NULL;
	return out_of_memory(error);
}

void spec_free(struct function_spec *spec)
{
	free(spec->text);
	free(spec->name);
	free(spec->library);
}

/* What may follow a stem is .so, or a version as in libc.so.6 and libc-2.31.so. */
static bool has_stem(const char *file, const char *stem)
{
	size_t length = strlen(stem);
	const char *rest;

	if (strncmp(file, stem, length) != 0)
		return false;
	rest = file + length;
	return !*rest || !strncmp(rest, ".so", 3) ||
	       ((*rest == '.' || *rest == '-') && is_digit(rest[1]));
}

bool spec_names_path(const struct function_spec *spec, const char *path)
{
	const char *file = basename(path), *library = spec->library;

	return library && (!strcmp(path, library) || has_stem(file, library) ||
			   (!strncmp(file, "lib", 3) && has_stem(file + 3, library)));
}
