// SPDX-License-Identifier: MIT
#include "common/events/mapfile.h"
#include "common/support/buffer.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAPFILE_MAX_BYTES = 1 << 20, PATTERN_MAX = 200 };

const char *tables_directory(void)
{
	const char *directory = secure_getenv("RAWPMU_EVENT_DIR");

	return directory && *directory ? directory : EVENT_DIR;
}

/*
 * Returns 1 if @pattern matches @cpu, 0 if it does not, and -1 if it is not valid. A pattern that
 * names no stepping matches every stepping.
 */
static int matches(const char *pattern, const struct cpu *cpu)
{
	char anchored[PATTERN_MAX + 32], id[64];
	regex_t regex;
	bool found;

	if (!has_prefix(pattern, cpu->vendor))
		return 0;
	snprintf(id, sizeof(id), "%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model,
		 cpu->stepping);
	snprintf(anchored, sizeof(anchored), "^(%.*s)(-[0-9A-F])?$", PATTERN_MAX, pattern);
	/* A repeat such as {9999} can make regcomp() very slow, and no real row has one. */
	if (strlen(pattern) > PATTERN_MAX || strchr(pattern, '{') ||
	    regcomp(&regex, anchored, REG_EXTENDED | REG_NOSUB | REG_ICASE))
		return -1;
	found = !regexec(&regex, id, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static char *next_field(char **row)
{
	char *field = *row ? trim(strsep(row, ",")) : NULL;
	size_t length = field ? strlen(field) : 0;

	if (length < 2 || field[0] != '"' || field[length - 1] != '"')
		return field;
	field[length - 1] = 0;
	return field + 1;
}

/* Each row of mapfile.csv has a pattern, a version, a folder and a type. */
static int find_folder(char *text, const char *path, const struct cpu *cpu, char **directory,
		       struct rawpmu_error *error)
{
	char *rest;

	for (char *row = strtok_r(text, "\r\n", &rest); row; row = strtok_r(NULL, "\r\n", &rest)) {
		char *pattern = next_field(&row), *version = next_field(&row);
		char *folder = next_field(&row), *type = next_field(&row);
		int match;

		if (*pattern == '#' || (!*pattern && (!version || !*version)))
			continue;
		match = type ? matches(pattern, cpu) : -1;
		if (match < 0 || strchr(folder, '/'))
			return fail(error, EBADMSG, "%s is damaged at the row for '%.60s'", path,
				    pattern);
		if (!match || !same_name(type, "core"))
			continue;
		if (asprintf(directory, "%s/%s", tables_directory(), folder) < 0)
			return out_of_memory(error);
		return 0;
	}
	return fail(error, ENOENT,
		    "%s has no table for %s family %u model %#x; a newer Linux tree may: "
		    "make events EVENTS=<tree>",
		    path, cpu->vendor, cpu->family, cpu->model);
}

int table_locate(const struct cpu *cpu, char **directory, struct rawpmu_error *error)
{
	SCOPED_BUFFER(path);
	char *text;
	int result;

	buffer_add(&path, "%s/mapfile.csv", tables_directory());
	if (path.failed)
		return out_of_memory(error);
	result = read_text_file(path.bytes, MAPFILE_MAX_BYTES, &text, error);
	if (result == -ENOENT)
		return fail(error, ENOENT,
			    "there are no event tables in %s: run `make events`, or set "
			    "RAWPMU_EVENT_DIR",
			    tables_directory());
	if (result)
		return result;
	result = find_folder(text, path.bytes, cpu, directory, error);
	free(text);
	return result;
}
