// SPDX-License-Identifier: MIT
#include "analysis/reader/handle.h"
#include "analysis/query/checks.h"
#include "analysis/reader/description.h"
#include "analysis/reader/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTIONS_MAX_BYTES = 4096 };

#define KNOWN_FLAGS (RAWPMU_PASSES_CLEAN | RAWPMU_PASSES_WEIGHT | RAWPMU_PASSES_STREAM)
#define TEXTS_OF(opts)                                          \
	{                                                       \
		&(opts)->region, &(opts)->flow, &(opts)->where, \
		&(opts)->field,	 &(opts)->from, &(opts)->to     \
	}

/* The caller's structure may be an older, smaller one, or a newer one whose additions are 0. */
static int check_options(const struct rawpmu_passes_opts *given, struct rawpmu_passes_opts *opts,
			 struct rawpmu_error *error)
{
	bool unknown = false;

	if (given->size <= sizeof(given->size) || given->size > OPTIONS_MAX_BYTES ||
	    given->size % sizeof(given->size))
		return fail(error, EINVAL,
			    "opts.size is %zu: set it to sizeof(struct rawpmu_passes_opts)",
			    given->size);
	for (size_t i = sizeof(*opts); i < given->size; i++)
		unknown |= ((const char *)given)[i] != 0;
	memcpy(opts, given, MIN(sizeof(*opts), given->size));
	if (unknown || opts->flags & ~(uint64_t)KNOWN_FLAGS)
		return fail(error, E2BIG,
			    "opts has a member or a flag that librawpmu-analysis " RAWPMU_VERSION
			    " does not know: upgrade the library");
	return 0;
}

static int copy_options(struct rawpmu_passes *passes, const struct rawpmu_passes_opts *given,
			struct rawpmu_error *error)
{
	struct rawpmu_passes_opts opts = { 0 };
	const char **from[] = TEXTS_OF(&opts), **to[] = TEXTS_OF(&passes->opts);
	int result = given ? check_options(given, &opts, error) : 0;

	passes->opts.flags = opts.flags;
	for (size_t i = 0; i < ARRAY_SIZE(from) && !result; i++)
		if (*from[i] && !(*to[i] = strdup(*from[i])))
			result = out_of_memory(error);
	return result;
}

static int copy_paths(struct rawpmu_passes *passes, const char *const *paths, size_t count,
		      struct rawpmu_error *error)
{
	if (!paths || !count)
		return fail(error, EINVAL, "no capture was named");
	passes->paths = calloc(count, sizeof(*passes->paths));
	if (!passes->paths)
		return out_of_memory(error);
	for (size_t i = 0; i < count; i++) {
		if (!paths[i])
			return fail(error, EINVAL, "path %zu is NULL", i);
		passes->paths[passes->path_count++] = strdup(paths[i]);
		if (!passes->paths[i])
			return out_of_memory(error);
	}
	return 0;
}

static int parse_query(struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	const struct rawpmu_passes_opts *opts = &passes->opts;

	passes->query.flow = opts->flow;
	if (opts->field && query_add_fields(&passes->query, opts->field, error))
		return fail(error, error->code, "field '%.60s': %s", opts->field, error->text);
	if (opts->where && query_add_condition(&passes->query, opts->where, error))
		return fail(error, error->code, "where '%.60s': %s", opts->where, error->text);
	return 0;
}

static int open_capture(struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	const struct rawpmu_passes_opts *opts = &passes->opts;
	struct window_request window = { opts->from, opts->to };
	SCOPED_BUFFER(reason);
	int result;

	passes->has_capture = true;
	result = capture_open_paths(&passes->capture, (const char *const *)passes->paths,
				    passes->path_count, &window, error);
	if (result)
		return result;
	/* The flow may be the region that is named. */
	result = require_passes(&passes->capture, opts->flow ? NULL : opts->region, &reason);
	return result ? fail(error, -result, "%s", buffer_text(&reason)) : 0;
}

static int open_view(struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	const char *region = passes->opts.region;
	SCOPED_BUFFER(reason);
	int result;

	passes->has_view = true;
	result = view_open(&passes->view, &passes->capture, &passes->query, region, error);
	if (result)
		return result;
	result = require_matches(&passes->view, &passes->capture, &passes->query, region, &reason);
	return result ? fail(error, -result, "%s", buffer_text(&reason)) : 0;
}

static int name_columns(struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	struct sheet *sheet = &passes->sheet;
	uint64_t flags = passes->opts.flags;
	unsigned int extras = (flags & RAWPMU_PASSES_WEIGHT ? SHEET_WITH_WEIGHT : 0) |
			      (flags & RAWPMU_PASSES_STREAM ? SHEET_WITH_STREAM : 0);
	int result = sheet_lay_out(sheet, &passes->capture, passes->opts.region, extras, error);

	if (result)
		return result;
	for (size_t i = 0; i < sheet->count; i++) {
		char *valid = as_utf8(sheet->headings[i]);

		free(sheet->headings[i]);
		sheet->headings[i] = valid;
	}
	return make_names_distinct(sheet->headings, sheet->count) ? 0 : out_of_memory(error);
}

static int select_passes(struct rawpmu_passes *passes, struct rawpmu_error *error)
{
	int result = parse_query(passes, error) ?: open_capture(passes, error);

	result = result ?: open_view(passes, error);
	result = result ?: name_columns(passes, error);
	if (result)
		return result;
	passes->description = describe_passes(&passes->capture, &passes->view, &passes->opts);
	return passes->description ? 0 : out_of_memory(error);
}

struct rawpmu_passes *rawpmu_passes_open(const char *const *paths, size_t count,
					 const struct rawpmu_passes_opts *opts,
					 struct rawpmu_error *error)
{
	struct rawpmu_passes *passes = calloc(1, sizeof(*passes));
	struct rawpmu_error unwanted;
	int result;

	error = error ?: &unwanted;
	if (!passes) {
		errno = -out_of_memory(error);
		return NULL;
	}
	passes->opener = getpid();
	passes->holders = 1;
	pthread_mutex_init(&passes->reading, NULL);
	result = copy_options(passes, opts, error) ?: copy_paths(passes, paths, count, error);
	result = result ?: select_passes(passes, error);
	if (result) {
		rawpmu_passes_close(passes);
		errno = -result;
		return NULL;
	}
	*error = (struct rawpmu_error){ 0 };
	return passes;
}

static void free_copies(struct rawpmu_passes *passes)
{
	const char **texts[] = TEXTS_OF(&passes->opts);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free((char *)*texts[i]);
	for (size_t i = 0; i < passes->path_count; i++)
		free(passes->paths[i]);
	free(passes->paths);
}

void rawpmu_passes_close(struct rawpmu_passes *passes)
{
	if (!passes || --passes->holders)
		return;
	free(passes->description);
	sheet_free(&passes->sheet);
	if (passes->has_view)
		view_close(&passes->view, &passes->capture);
	if (passes->has_capture)
		capture_close(&passes->capture);
	query_free(&passes->query);
	free_copies(passes);
	pthread_mutex_destroy(&passes->reading);
	free(passes);
}

const char *rawpmu_passes_description(const struct rawpmu_passes *passes)
{
	return passes ? passes->description : "";
}
