// SPDX-License-Identifier: MIT
/* Making and ending regions. */
#include "probe/recorder/region.h"
#include "probe/session/pool.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <x86intrin.h>

#define AT(member, offset) \
	_Static_assert(offsetof(struct rawpmu_region, member) == (offset), #member)
AT(word, 416);
AT(fast, 424);
AT(seen, 428);
AT(opening, 432);
AT(skip, 440);
AT(stride, 448);
AT(record.word, 464);
AT(record.tsc, 480);
AT(record.path, 504);
AT(record.mark_path, 505);
AT(record.cursor, 508);
AT(marks, 512);
_Static_assert(sizeof(struct rawpmu_region) <= REGION_PRIVATE_BYTES &&
		       REGION_PRIVATE_BYTES + offsetof(struct ring, on) == 69696,
	       "the probes read it there");

static struct pool pool = { .private_bytes = REGION_PRIVATE_BYTES };

static uint64_t path_for(const struct session *s, unsigned int counters)
{
	/* A mark that reads no counter has no use for perf's pages. */
	if (s->fence != RAWPMU_FENCE_LFENCE || counters > LADDER_COUNTERS ||
	    (s->hot->is_perf && counters))
		return PATH_GENERAL;
	return PATH_TSC - counters;
}

void region_aim(struct region *region, const struct record_layout *layout)
{
	const struct session *s = region->session;
	struct rawpmu_region *hot = region->hot;

	memcpy(hot->as_session, s->hot, sizeof(hot->as_session));
	hot->word = hot_word_page(s->hot);
	hot->thread = s->hot->thread;
	hot->opening =
		(!layout->counters && s->backend->flags_known ? PATH_GENERAL :
								path_for(s, layout->counters)) |
		path_for(s, layout->mark_counters) << 8 | (uint64_t)cursor_after(layout, 0) << 32;
	hot->stride = mark_bytes(layout);
	hot->record_words = record_bytes(layout) / 8;
}

/* From here on the probes do nothing, and publishing goes nowhere. */
static void detach(struct rawpmu_region *hot)
{
	struct region *cold = hot->cold;

	pool_clear_shared(&pool, hot);
	/* This touches every page too, so that no probe faults. */
	memset(hot, 0, sizeof(*hot));
	hot->cold = cold;
}

static size_t ring_bytes_for(const struct region *region)
{
	const char *text = secure_getenv("RAWPMU_RING_MIB");
	uint64_t mib;

	if (text && parse_unsigned(text, 10, &mib) && mib && mib <= RING_MOST_BYTES >> 20)
		return mib << 20;
	return region->opts.ring_bytes ? region->opts.ring_bytes : RING_DEFAULT_BYTES;
}

static int create_ring(struct region *region, struct rawpmu_error *error)
{
	size_t bytes;
	char *description = region_describe(region, &bytes);
	int result = description ?
			     ring_create(&region->file, ring_bytes_for(region),
					 record_bytes(&region->layout), description, bytes, error) :
			     out_of_memory(error);

	free(description);
	return result;
}

int region_start(struct region *region, bool on, struct rawpmu_error *error)
{
	const struct session *s = region->session;
	struct rawpmu_region *hot = region->hot;
	int result;

	region->layout = (struct record_layout){
		.counters = s->counters,
		.mark_counters = region->opts.flags & RAWPMU_REGION_TSC_MARKS ? 0 : s->counters,
		.marks = MAX(region->stage_count, 1) - 1,
	};
	detach(hot);
	result = region_calibrate(region, error);
	detach(hot);
	if (!result)
		result = create_ring(region, error);
	if (result)
		return result;

	region->file.ring->on = on;
	region->file.ring->one_in = region->one_in;
	region->threshold_ticks =
		(uint64_t)((double)region->opts.threshold_ns * (double)s->tsc_khz / 1e6);
	region_aim(region, &region->layout);
	region->capacity = region->wraps_at = region->file.ring->capacity;
	region->data_offset = region->file.ring->data_offset;
	hot->slot = (char *)region->file.ring + region->data_offset;
	if (mmap(control_of(hot), RING_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		 region->file.fd, 0) == MAP_FAILED) {
		detach(hot);
		ring_finish(&region->file);
		return out_of_memory(error);
	}
	/* The first store to the mapping is a page fault, which is better taken here. */
	__atomic_store_n(&control_of(hot)->head, 0, __ATOMIC_RELAXED);
	region_count_smis(region, true);
	rawpmu_sync_(hot);
	ring_publish(&region->file);
	return 0;
}

static void free_region(struct region *region)
{
	region->hot->cold = NULL;
	detach(region->hot);
	ring_finish(&region->file);
	pool_release(&pool, region->hot);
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

static int set_name(char *to, const char *name, size_t length, const char *what,
		    struct rawpmu_error *error)
{
	char *copy = strndup(name, length), *trimmed = copy ? trim(copy) : NULL;
	int result = 0;

	if (!trimmed)
		result = out_of_memory(error);
	else if (!*trimmed)
		result = fail(error, EINVAL, "a %s needs a name", what);
	else if (!copy_text(to, NAME_MAX_BYTES + 1, trimmed))
		result = fail(error, ENAMETOOLONG,
			      "the name of %s '%.40s...' is longer than the limit of %d bytes",
			      what, trimmed, NAME_MAX_BYTES);
	free(copy);
	return result;
}

static int set_stages(struct region *region, const char *list, struct rawpmu_error *error)
{
	while (*(list = skip_space(list))) {
		char *name = region->stages[region->stage_count];
		size_t length = strcspn(list, ",\n");
		int result;

		if (region->stage_count == RAWPMU_MAX_STAGES)
			return fail(error, E2BIG, "too many stages: the limit is %d",
				    RAWPMU_MAX_STAGES);
		result = set_name(name, list, length, "stage", error);
		if (result)
			return result;
		for (unsigned int i = 0; i < region->stage_count; i++)
			if (!strcmp(region->stages[i], name))
				return fail(error, EINVAL, "two stages are named '%s'", name);
		region->stage_count++;
		list += length + !!list[length];
	}
	return 0;
}

static int read_arguments(struct region *region, const char *name, const char *stages,
			  const struct rawpmu_region_opts *given, struct rawpmu_error *error)
{
	struct rawpmu_region_opts *opts = &region->opts;
	int result = read_options(given, opts, sizeof(*opts), "rawpmu_region_opts", error);

	if (result)
		return result;
	if (opts->flags & ~(RAWPMU_REGION_TSC_MARKS | RAWPMU_REGION_OFF))
		return fail(error, EINVAL, "opts.flags has unknown bits: %#x", opts->flags);
	if (opts->ring_bytes &&
	    (opts->ring_bytes < RING_LEAST_BYTES || opts->ring_bytes > RING_MOST_BYTES))
		return fail(error, EINVAL,
			    "opts.ring_bytes is %zu, and must be from 64 KiB to 4 GiB",
			    opts->ring_bytes);
	result = set_name(region->name, name ? name : "", SIZE_MAX, "region", error);
	return result || !stages ? result : set_stages(region, stages, error);
}

/*
 * Asking again gives the same region, so a function can ask for it on its first call in each
 * thread.
 */
static int find_or_start(struct session *s, struct region *region, struct rawpmu_region **hot,
			 struct rawpmu_error *error)
{
	int result;

	for (const struct region *other = s->regions; other; other = other->next) {
		if (strcmp(other->name, region->name) != 0)
			continue;
		if (memcmp(other->stages, region->stages, sizeof(region->stages)) != 0)
			return fail(error, EEXIST, "region '%s' exists already, with other stages",
				    region->name);
		*hot = other->hot;
		return 0;
	}
	region->hot = pool_acquire(&pool);
	if (!region->hot)
		return out_of_memory(error);
	if (!s->regions)
		ring_remove_stale(DEAD_PROCESSES_SPARED);
	region->hot->cold = region;
	region->session = s;
	region->one_in = region->opts.one_in;
	region->random = __rdtsc() | 1;
	result = region_start(region, !(region->opts.flags & RAWPMU_REGION_OFF), error);
	if (result)
		return result;
	region->next = s->regions;
	s->regions = region;
	*hot = region->hot;
	return 0;
}

struct rawpmu_region *rawpmu_region_with(struct rawpmu *pmu, const char *name, const char *stages,
					 const struct rawpmu_region_opts *opts,
					 struct rawpmu_error *error)
{
	struct session *s = session_of(pmu);
	struct region *region = s ? calloc(1, sizeof(*region)) : NULL;
	struct rawpmu_region *hot = NULL;
	struct rawpmu_error problem = { 0 };

	if (!region)
		set_error(&problem, s ? ENOMEM : EINVAL, "%s",
			  s ? "out of memory" : "there is no session");
	else if (read_arguments(region, name, stages, opts, &problem) ||
		 find_or_start(s, region, &hot, &problem))
		add_note(s, "region '%.60s' is not recorded: %s", region->name, problem.text);
	if (region && !region->hot)
		free(region);
	else if (region && !hot)
		free_region(region);
	if (error)
		*error = problem;
	if (!hot)
		errno = problem.code;
	return hot;
}

struct rawpmu_region *rawpmu_region(struct rawpmu *pmu, const char *name, const char *stages)
{
	return rawpmu_region_with(pmu, name, stages, NULL, NULL);
}
