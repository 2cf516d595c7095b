// SPDX-License-Identifier: MIT
#include "analysis/system/kernel_events.h"
#include "common/events/cache_names.h"
#include "common/events/generic.h"
#include "common/support/array.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <glob.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"

static const struct {
	const char *name, *description;
	enum system_source source;
} times[] = {
	{ "duration_time", "The elapsed time", FROM_ELAPSED_TIME },
	{ "user_time", "The command's CPU time in user mode", FROM_USER_TIME },
	{ "system_time", "The command's CPU time in kernel mode", FROM_SYSTEM_TIME },
};

static int push_part(struct system_event *found, const struct system_part *part,
		     struct rawpmu_error *error)
{
	return array_push(found->parts, found->part_count, *part) ? 0 : out_of_memory(error);
}

const char *time_event_name(size_t index, const char **description)
{
	if (index >= ARRAY_SIZE(times))
		return NULL;
	*description = times[index].description;
	return times[index].name;
}

int parse_time_event(const char *text, struct system_event *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		if (!same_name(text, times[i].name))
			continue;
		found->source = times[i].source;
		copy_text(found->unit, sizeof(found->unit), "ns");
		return 0;
	}
	return NOT_THIS_KIND;
}

int parse_cache_event(const struct catalog *catalog, const char *text, struct system_event *found,
		      struct rawpmu_error *error)
{
	struct system_part part = { .type = PERF_TYPE_HW_CACHE };
	struct cache_name cache;
	uint64_t core_pmu = 0;
	char line[32];

	if (generic_canonical(text) || !cache_name_parse(text, &cache) ||
	    generic_canonical(cache.usual))
		return NOT_THIS_KIND;
	/* On a hybrid, the upper half of the config chooses the type of core. */
	if (catalog->cpu.hybrid &&
	    read_setting(line, sizeof(line), PMU_DIRECTORY "/%s/type", catalog->cpu.unit))
		parse_unsigned(line, 10, &core_pmu);
	part.configs[0] = cache.config | core_pmu << 32;
	found->source = FROM_CORE;
	return push_part(found, &part, error);
}

int parse_breakpoint(const char *text, struct system_event *found, struct rawpmu_error *error)
{
	char copy[EVENT_NAME_SIZE], *access = copy + strlen("mem:"), *length, *address;
	struct system_part part = { .type = PERF_TYPE_BREAKPOINT };
	uint32_t *type = &part.breakpoint_type;

	if (!has_prefix(text, "mem:"))
		return NOT_THIS_KIND;
	copy_text(copy, sizeof(copy), text);
	length = strsep(&access, ":");
	address = strsep(&length, "/");
	if (!parse_unsigned(address, 0, &part.configs[1]) ||
	    (length && !parse_unsigned(length, 0, &part.configs[2])) ||
	    (access && (!*access || access[strspn(access, "rwx")])))
		return fail(error, EINVAL, "a breakpoint is written mem:ADDRESS[/LENGTH][:rwx]");
	*type = !access ? HW_BREAKPOINT_RW :
			  (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
				  (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
				  (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	if (!length)
		part.configs[2] = *type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	found->source = FROM_PMUS;
	return push_part(found, &part, error);
}

/* Adds the tracepoint whose number is in the file SUBSYSTEM/NAME/id at @path. */
static int add_tracepoint(struct system_event *found, char *path, size_t root_length,
			  struct rawpmu_error *error)
{
	struct system_part part = { .type = PERF_TYPE_TRACEPOINT };
	char *name = path + root_length, line[32];

	if (!read_setting(line, sizeof(line), "%s", path) ||
	    !parse_unsigned(line, 10, part.configs))
		return fail(error, EACCES, "no permission to read %s", path);
	*strrchr(name, '/') = 0;
	*strchr(name, '/') = ':';
	copy_text(part.name, sizeof(part.name), name);
	return push_part(found, &part, error);
}

static int refuse_without_tracefs(struct rawpmu_error *error)
{
	if (access(TRACEFS "/events", X_OK) && errno == EACCES)
		return fail(error, EACCES, "only root may read the tracepoints in " TRACEFS);
	return fail(error, ENODEV, "tracepoints need `sudo mount -t tracefs tracefs " TRACEFS "`");
}

int parse_tracepoints(const char *text, struct system_event *found, struct rawpmu_error *error)
{
	const char *root = !access(TRACEFS "/events", X_OK) ? TRACEFS "/events/" :
							      "/sys/kernel/debug/tracing/events/";
	const char *name = strchr(text, ':');
	char pattern[2 * EVENT_NAME_SIZE];
	glob_t files = { 0 };
	int result = 0;

	if (!name || strpbrk(name + 1, ":=") || strpbrk(text, "/."))
		return NOT_THIS_KIND;
	if (access(root, X_OK))
		return refuse_without_tracefs(error);
	snprintf(pattern, sizeof(pattern), "%s%.*s/%s/id", root, (int)(name - text), text,
		 name + 1);
	if (glob(pattern, 0, NULL, &files))
		result = fail(error, ENOENT, "no tracepoint in %s has that name", root);
	else if (files.gl_pathc > TRACEPOINTS_MAX)
		result = fail(error, E2BIG, "it names more than the limit of %d tracepoints",
			      TRACEPOINTS_MAX);
	for (size_t i = 0; !result && i < files.gl_pathc; i++)
		result = add_tracepoint(found, files.gl_pathv[i], strlen(root), error);
	globfree(&files);
	found->source = FROM_TRACEPOINTS;
	return result;
}
