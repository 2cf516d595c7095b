// SPDX-License-Identifier: MIT
#include "analysis/query/view.h"
#include "analysis/flow/flow.h"
#include "common/support/array.h"

static int add_fields(struct captured_region *region, const struct query *query,
		      struct rawpmu_error *error)
{
	for (unsigned int i = 0; i < query->field_count; i++) {
		for (unsigned int known = 0; known < region->attached_count; known++)
			if (!strcmp(region->attached_names[known], query->fields[i].name))
				return fail(
					error, EINVAL,
					"region '%s' has a value named '%s': give the field another name",
					region_title(region), query->fields[i].name);
		region->attached_names[region->attached_count++] = query->fields[i].name;
	}
	region->fields = query->fields;
	region->field_count = query->field_count;
	return 0;
}

static int add_groups(struct capture_view *view, const struct capture *capture,
		      const struct query *query, const struct captured_region *whole,
		      struct rawpmu_error *error)
{
	struct sieve *sieve = calloc(1, sizeof(*sieve));
	const char *missing = NULL;
	int result;

	if (!sieve || !array_push(view->sieves, view->sieve_count, sieve)) {
		free(sieve);
		return out_of_memory(error);
	}
	result = sieve_bind(sieve, query, whole, &missing, error);
	if (result) {
		free(view->sieves[--view->sieve_count]);
		if (result != -ENOENT)
			return result;
		view->missing = missing;
		buffer_add_item(&view->left_out, region_title(whole));
		list_operands(whole, &view->offered);
		return 0;
	}
	result = sieve_find_groups(sieve, query, capture, whole, error);
	for (size_t i = 0; i < sieve->group_count && !result; i++)
		if (!array_push(view->regions, view->region_count, sieve->groups[i]))
			result = out_of_memory(error);
	return result;
}

static int add_region(struct capture_view *view, const struct capture *capture,
		      const struct query *query, const struct captured_region *region,
		      struct rawpmu_error *error)
{
	struct captured_region whole = *region;
	int result = add_fields(&whole, query, error);

	if (result)
		return result;
	if (query_selects(query))
		return add_groups(view, capture, query, &whole, error);
	return array_push(view->regions, view->region_count, whole) ? 0 : out_of_memory(error);
}

/* The name may be a group's, which only its region's own name starts. */
static bool may_be_wanted(const struct captured_region *region, const char *name)
{
	const char *rest = name ? after_region_name(region, name) : "";

	return rest && (!*rest || !strncmp(rest, " (", 2));
}

int view_open(struct capture_view *view, struct capture *capture, const struct query *query,
	      const char *region, struct rawpmu_error *error)
{
	int result = 0;

	*view = (struct capture_view){ capture->regions, .recorded_count = capture->region_count };
	if (!query->flow && !query->field_count && !query_selects(query))
		return 0;
	if (query->flow) {
		result = flow_open(capture, query->flow, &view->flow, error);
		if (!result)
			result = add_region(view, capture, query, &view->flow->region, error);
	}
	for (size_t i = 0; !query->flow && i < capture->region_count && !result; i++)
		if (may_be_wanted(&capture->regions[i], region))
			result = add_region(view, capture, query, &capture->regions[i], error);
	capture->regions = view->regions;
	capture->region_count = view->region_count;
	return result;
}

void view_close(struct capture_view *view, struct capture *capture)
{
	capture->regions = view->recorded;
	capture->region_count = view->recorded_count;
	for (size_t i = 0; i < view->sieve_count; i++) {
		sieve_free(view->sieves[i]);
		free(view->sieves[i]);
	}
	free(view->sieves);
	free(view->regions);
	flow_close(view->flow);
	buffer_free(&view->left_out);
	buffer_free(&view->offered);
}
