// SPDX-License-Identifier: MIT
#include "probe/recorder/region.h"
#include "probe/recorder/arguments.h"
#include "probe/recorder/calibrate.h"
#include "probe/recorder/choice.h"
#include "probe/recorder/control.h"
#include "probe/recorder/describe.h"
#include "probe/recorder/publish.h"
#include "probe/session/memory_limit.h"
#include "common/support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

enum { USUAL_DESCRIPTION_BYTES = 3 << 10 }; /* without the notes */

static size_t ring_bytes_for(const struct region *region)
{
	const char *text = secure_getenv("RAWPMU_RING_MIB");
	uint64_t mib;

	if (text && parse_unsigned(text, 10, &mib) && mib && mib <= RING_MOST_BYTES >> 20)
		return mib << 20;
	return region->opts.ring_bytes ? region->opts.ring_bytes : RING_DEFAULT_BYTES;
}

int region_reserve(const struct region *region, struct ring_file *file, struct rawpmu_error *error)
{
	size_t notes = MIN(strlen(notes_text(&region->session->notes)), DESCRIPTION_MAX_BYTES);

	return ring_reserve(file, ring_bytes_for(region), USUAL_DESCRIPTION_BYTES + notes, error);
}

static int describe_ring(struct region *region, struct rawpmu_error *error)
{
	const struct ring_space *space = &region->file.space;
	char *description;
	size_t bytes;
	int result;

	if (space->limit)
		session_add_note(
			region->session,
			"region '%s' has a ring of %zu KiB in %s, not %zu: %s allows no more",
			region->name, space->granted >> 10, ring_directory(), space->wanted >> 10,
			space->limit);
	description = region_describe(region, &bytes);
	result = description ? ring_describe(&region->file, record_bytes(&region->layout),
					     description, bytes, error) :
			       out_of_memory(error);
	free(description);
	return result;
}

static struct record_layout layout_for(const struct region *region)
{
	const char *text = secure_getenv("RAWPMU_COUNTERS_PER_PASS");
	unsigned int events = region->session->counters.count, counters;
	uint64_t wanted;

	if (!text || !parse_unsigned(text, 10, &wanted))
		wanted = region->opts.counters_per_pass;
	counters = wanted && wanted < events ? wanted : events;
	return (struct record_layout){
		.counters = counters,
		.mark_counters = region->opts.flags & RAWPMU_REGION_TSC_MARKS ? 0 : counters,
		.marks = MAX(region->stage_count, 1) - 1,
		.chosen_from = counters < events ? events : 0,
		.values = region->value_count,
	};
}

/* Maps the ring's first page where the probes look for it, and turns them on. */
static int attach_ring(struct region *region, struct rawpmu_error *error)
{
	struct recorder *r = region->recorder;
	struct ring *ring = region->file.ring;

	if (!ring_move_control(&region->file, control_of(r))) {
		recorder_reset(r);
		return out_of_memory(error);
	}
	/* The first store to the mapping is a page fault, which is better taken here. */
	__atomic_store_n(&control_of(r)->head, 0, __ATOMIC_RELAXED);
	r->slot = region->start = (char *)ring + ring->data_offset;
	region->end = region->start + ring->capacity * ring->record_bytes;
	recorder_configure(r, region->session, &region->layout);
	region->chosen = BIT(region->layout.counters) - 1;
	if (region->layout.chosen_from)
		region_choose_at_random(region);
	region_count_smis(region, true);
	region_obey(region);
	return 0;
}

int region_start(struct region *region, bool on, struct rawpmu_error *error)
{
	int result;

	region->layout = layout_for(region);
	region->threshold_ticks = (uint64_t)((double)region->opts.threshold_ns *
					     (double)region->session->tsc_khz / 1e6);
	recorder_reset(region->recorder);
	result = region_calibrate(region, error);
	recorder_reset(region->recorder);
	region->settings = 0;
	if (!result)
		result = describe_ring(region, error);
	if (!result) {
		region->file.ring->settings.on = on;
		region->file.ring->settings.one_in = region->one_in;
		result = attach_ring(region, error);
	}
	if (result)
		ring_finish(&region->file);
	else
		ring_publish(&region->file);
	return result;
}

void region_report_failure(struct session *s, const char *name, const char *reason)
{
	char text[NAME_MAX_BYTES + sizeof(struct rawpmu_error) + 32];

	snprintf(text, sizeof(text), "region '%.*s' is not recorded: %s", NAME_MAX_BYTES, name,
		 reason);
	if (s)
		session_add_note(s, "%s", text);
	report_loss(text);
}

/* A program may pass no session on purpose, and often. Only a recorder needs to know, and once. */
static bool must_report_no_session(void)
{
	static bool has_asked;

	return !__atomic_exchange_n(&has_asked, true, __ATOMIC_RELAXED) && is_being_recorded();
}

static void free_region(struct region *region)
{
	if (region->recorder)
		recorder_release(region->recorder);
	ring_finish(&region->file);
	free(region);
}

void regions_close(struct session *s)
{
	for (struct region *region; (region = s->regions);) {
		s->regions = region->next;
		region_count_smis(region, true);
		free_region(region);
	}
}

/* Asking for a name again gives the same region, so that callers need not keep the handle. */
static int find_or_start(struct session *s, struct region *region, struct rawpmu_region **handle,
			 struct rawpmu_error *error)
{
	int result;

	for (const struct region *other = s->regions; other; other = other->next) {
		if (strcmp(other->name, region->name) != 0)
			continue;
		if (memcmp(other->stages, region->stages, sizeof(region->stages)) != 0)
			return fail(error, EEXIST, "region '%s' exists already, with other stages",
				    region->name);
		if (region->value_count && memcmp(other->value_names, region->value_names,
						  sizeof(region->value_names)) != 0)
			return fail(error, EEXIST, "region '%s' exists already, with other values",
				    region->name);
		*handle = &other->recorder->handle;
		return 0;
	}
	region->recorder = recorder_acquire(region);
	if (!region->recorder)
		return out_of_memory(error);
	region->session = s;
	region->one_in = region->opts.one_in;
	region->random = __rdtsc() * 0x9e3779b97f4a7c15ULL | 1;
	sigprocmask(SIG_BLOCK, NULL, &s->blocked);
	result = region_reserve(region, &region->file, error);
	if (!result)
		result = region_start(region, !(region->opts.flags & RAWPMU_REGION_OFF), error);
	if (result)
		return result;
	region->next = s->regions;
	s->regions = region;
	*handle = &region->recorder->handle;
	return 0;
}

struct rawpmu_region *rawpmu_region_with(struct rawpmu *pmu, const char *name, const char *stages,
					 const struct rawpmu_region_opts *opts,
					 struct rawpmu_error *error)
{
	struct session *s = session_of(pmu);
	struct region *region = s ? calloc(1, sizeof(*region)) : NULL;
	struct rawpmu_region *handle = NULL;
	struct rawpmu_error problem = { 0 };

	if (!region)
		set_error(&problem, s ? ENOMEM : EINVAL, "%s",
			  s ? "out of memory" : "there is no session");
	else if (!read_region_arguments(region, name, stages, opts, &problem))
		find_or_start(s, region, &handle, &problem);
	if (!handle && (s || must_report_no_session())) {
		name_memory_limit(&problem);
		region_report_failure(s, name ? name : "", problem.text);
	}
	/* The new region is not kept if it failed, or if one of its name was there already. */
	if (region && (!handle || recorder_of(handle) != region->recorder))
		free_region(region);
	if (error)
		*error = problem;
	if (!handle)
		errno = problem.code;
	return handle;
}

struct rawpmu_region *rawpmu_region(struct rawpmu *pmu, const char *name, const char *stages)
{
	return rawpmu_region_with(pmu, name, stages, NULL, NULL);
}
