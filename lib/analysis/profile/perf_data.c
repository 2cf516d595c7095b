// SPDX-License-Identifier: MIT
#include "analysis/profile/perf_data.h"
#include "analysis/profile/build_ids.h"
#include "analysis/profile/perf_header.h"
#include "common/support/array.h"

#include <fnmatch.h>

enum { FORMAT_LOST = 1 << 4 };

/* A number in the timeline is an index into the file's records, or with this bit into .members. */
#define MEMBER BIT(63)

struct member_sample {
	const char *record;
	const struct sampled_event *event;
	uint64_t period;
};

/* The counts that a sample carries, as under :S. Each is followed by its event's id. */
struct counts {
	struct cursor values;
	size_t count, before_id, after_id;
};

struct timeline_builder {
	struct perf_data *data;
	uint64_t time; /* A record with no time takes that of the one before it. */
	uint64_t lost_samples;
	struct numbering counters; /* by id, and by thread if each has a count of its own */
	uint64_t *last_counts;
	bool has_jitted_files;
};

/* Returns NULL for an unknown id. Records that perf synthesises have the id 0. */
static struct sampled_event *event_of(const struct perf_data *data, uint64_t id)
{
	int number = numbering_find(&data->ids, id, 0);

	if (number >= 0)
		return &data->events[data->event_of_id[number]];
	return !id || data->event_count == 1 ? data->events : NULL;
}

static uint64_t take_if(struct cursor *cursor, bool present)
{
	return present ? cursor_take(cursor, 8) : 0;
}

static size_t bytes_of_fields(uint64_t fields)
{
	return 8 * (size_t)__builtin_popcountll(fields);
}

static struct counts take_counts(struct cursor *cursor, uint64_t format)
{
	size_t times = bytes_of_fields(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	struct counts counts = { .count = 1, .after_id = bytes_of_fields(format & FORMAT_LOST) };
	size_t each = 8 + bytes_of_fields(format & (PERF_FORMAT_ID | FORMAT_LOST));

	if (format & PERF_FORMAT_GROUP) {
		counts.count = (uint32_t)cursor_take(cursor, 8);
		cursor_skip(cursor, times);
	} else {
		counts.before_id = times;
	}
	counts.values = cursor_split(cursor, counts.count * each + counts.before_id);
	if (!(format & PERF_FORMAT_ID))
		counts.count = 0;
	return counts;
}

static bool read_sample(const struct perf_data *data, const char *record, struct sample *sample,
			struct counts *counts)
{
	unsigned int mode = record_header(record).misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t fields = data->events->attr.sample_type, thread;
	struct cursor cursor = record_body(record);

	/* All events' samples have their id in one place, unless each starts with it. */
	sample->event = event_of(data, take_if(&cursor, fields & PERF_SAMPLE_IDENTIFIER));
	if (!sample->event)
		return false;
	fields = sample->event->attr.sample_type;
	sample->in_guest = mode >= PERF_RECORD_MISC_HYPERVISOR;
	sample->in_kernel = mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_GUEST_USER;
	sample->ip = take_if(&cursor, fields & PERF_SAMPLE_IP);
	thread = take_if(&cursor, fields & PERF_SAMPLE_TID);
	sample->pid = (uint32_t)thread;
	sample->tid = thread >> 32;
	sample->time = take_if(&cursor, fields & PERF_SAMPLE_TIME);
	take_if(&cursor, fields & PERF_SAMPLE_ADDR);
	if (fields & PERF_SAMPLE_ID)
		sample->event = event_of(data, cursor_take(&cursor, 8));
	if (!sample->event)
		return false;
	fields = sample->event->attr.sample_type;
	cursor_skip(&cursor, bytes_of_fields(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor_take(&cursor, 8);
	else
		sample->period = sample->event->attr.sample_period ?: 1;
	if (fields & PERF_SAMPLE_READ)
		*counts = take_counts(&cursor, sample->event->attr.read_format);
	sample->depth = take_if(&cursor, fields & PERF_SAMPLE_CALLCHAIN);
	sample->chain = cursor.at;
	return !cursor.overran && sample->depth <= cursor.left / 8;
}

static struct build_id listed_build_id(const struct perf_data *data, const char *path)
{
	size_t length = strncmp(path, KERNEL_IMAGE, strlen(KERNEL_IMAGE)) ? strlen(path) :
									    strlen(KERNEL_IMAGE);
	struct pair hash = hash_text(path, length);
	int number = numbering_find(&data->listed_paths, hash.key, hash.value);

	return number < 0 ? (struct build_id){ 0 } : data->listed_ids[number];
}

static bool read_mapping(const struct perf_data *data, const char *record,
			 struct mapping_record *mapping)
{
	struct perf_event_header header = record_header(record);
	struct cursor body = record_body(record);
	struct build_id id = { 0 };

	mapping->pid = (uint32_t)cursor_take(&body, 8);
	mapping->start = cursor_take(&body, 8);
	mapping->size = cursor_take(&body, 8);
	mapping->offset = cursor_take(&body, 8);
	if (header.type == PERF_RECORD_MMAP2) {
		id.size = cursor_take(&body, 4) & 0xff;
		id.bytes = (const uint8_t *)cursor_skip(&body, MOST_BUILD_ID_BYTES + 8);
		if (!(header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			id.size = 0;
	}
	mapping->path = cursor_string(body);
	if (!mapping->path || id.size > MOST_BUILD_ID_BYTES)
		return false;
	mapping->build_id = id.size ? id : listed_build_id(data, mapping->path);
	return true;
}

/* A record that is not a sample may end with some of a sample's fields, the time among them. */
static void read_trailing_time(const struct perf_data *data, const char *record, uint64_t *time)
{
	const uint64_t from_time = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	struct cursor body = record_body(record), last = body;
	const struct sampled_event *event = data->events;

	cursor_skip(&last, last.left - 8);
	if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		event = event_of(data, cursor_take(&last, 8)) ?: event;
	if (event->attr.sample_id_all && event->attr.sample_type & PERF_SAMPLE_TIME &&
	    cursor_skip(&body, body.left - bytes_of_fields(event->attr.sample_type & from_time)))
		*time = cursor_take(&body, 8);
}

bool is_jitted_file(const char *path)
{
	return !fnmatch("*/jitted-[0-9]*.so", path, 0);
}

/* The add_*() functions return 0 or -ENOMEM. */

static int add_to_timeline(struct timeline_builder *b, uint64_t number)
{
	struct pair entry = { b->time, number };

	return array_push(b->data->timeline, b->data->record_count, entry) ? 0 : -ENOMEM;
}

/* As in perf, each event whose count has grown gets a sample, with the growth as its period. */
static int add_members(struct timeline_builder *b, const char *record, uint32_t tid,
		       struct counts counts)
{
	struct perf_data *data = b->data;

	while (counts.count--) {
		uint64_t value = cursor_take(&counts.values, 8), id, last;
		struct sampled_event *event;
		int number;

		cursor_skip(&counts.values, counts.before_id);
		id = cursor_take(&counts.values, 8);
		cursor_skip(&counts.values, counts.after_id);
		event = event_of(data, id);
		data->unreadable += !event;
		if (!event)
			continue;
		number = numbering_add_item(&b->counters, id, event->attr.inherit ? tid : 0,
					    b->last_counts);
		if (number < 0)
			return number;
		last = b->last_counts[number];
		b->last_counts[number] = value;
		if (value <= last)
			continue;
		event->samples++;
		if (add_to_timeline(b, MEMBER | data->member_count) ||
		    !array_push(data->members, data->member_count,
				((struct member_sample){ record, event, value - last })))
			return -ENOMEM;
	}
	return 0;
}

static bool needs_unwinding(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	       (attr->sample_type & PERF_SAMPLE_STACK_USER ||
		attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

static int add_sample(struct timeline_builder *b, size_t index)
{
	struct perf_data *data = b->data;
	struct counts counts = { 0 };
	struct sample sample;

	if (!read_sample(data, data->file.records[index], &sample, &counts)) {
		data->unreadable++;
		return 0;
	}
	if (sample.event->attr.sample_type & PERF_SAMPLE_TIME)
		b->time = sample.time;
	else
		data->has_untimed_samples = true;
	data->needs_unwinding |= needs_unwinding(&sample.event->attr);
	if (counts.count)
		return add_members(b, data->file.records[index], sample.tid, counts);
	data->events[sample.event - data->events].samples++;
	return add_to_timeline(b, index);
}

static int add_record(struct timeline_builder *b, size_t index)
{
	struct perf_data *data = b->data;
	const char *record = data->file.records[index];
	struct cursor body = record_body(record);
	struct mapping_record mapping;

	switch (record_header(record).type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(b, index);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!read_mapping(data, record, &mapping)) {
			data->unreadable++;
			return 0;
		}
		data->has_jitdump |= !fnmatch("*/jit-[0-9]*.dump", mapping.path, 0);
		b->has_jitted_files |= is_jitted_file(mapping.path);
		__attribute__((fallthrough));
	case PERF_RECORD_FORK:
	case PERF_RECORD_COMM:
		read_trailing_time(data, record, &b->time);
		return add_to_timeline(b, index);
	case PERF_RECORD_LOST:
		cursor_skip(&body, 8);
		data->lost += cursor_take(&body, 8);
		return 0;
	case PERF_RECORD_LOST_SAMPLES:
		b->lost_samples += cursor_take(&body, 8);
		return 0;
	case PERF_RECORD_THROTTLE:
		data->throttled++;
		return 0;
	case RECORD_DEFERRED_CALLCHAIN:
		data->needs_unwinding = true;
		return 0;
	case RECORD_TIME_CONV:
		data->time_shift = cursor_take(&body, 8) % 64;
		data->time_mult = cursor_take(&body, 8);
		data->time_zero = cursor_take(&body, 8);
		return 0;
	default:
		return 0;
	}
}

/* Among many events, as from a wildcard, only those with samples get a column. */
static void choose_columns(struct perf_data *data)
{
	unsigned int sampling = 0;

	for_each_item(event, data->events, data->event_count)
		sampling += is_for_samples(event);
	for (unsigned int i = 0; i < data->event_count; i++) {
		struct sampled_event *event = &data->events[i];

		if (data->column_count < MAX_SHOWN_EVENTS &&
		    (event->samples || (is_for_samples(event) && sampling <= MAX_SAMPLED))) {
			event->column = (int)data->column_count;
			data->columns[data->column_count++] = event;
		}
	}
	if (!data->column_count) {
		data->events->column = 0;
		data->columns[data->column_count++] = data->events;
	}
}

static int read_contents(struct perf_data *data, struct rawpmu_error *error)
{
	struct timeline_builder b = { .data = data };
	struct build_id kernel;
	int result;

	if (data->file.features[FEATURE_STAT].at)
		return fail(
			error, EINVAL,
			"%s has the counts of `perf stat record`, and no samples: use `perf stat "
			"report`",
			data->path);
	result = read_perf_header(data, error);
	if (result)
		return result;
	/* Several builds of a kernel can have one release. */
	kernel = listed_build_id(data, KERNEL_IMAGE);
	data->provenance.same_kernel &= !kernel.size || is_running_kernel(kernel);
	for (size_t i = 0; !result && i < data->file.record_count; i++)
		result = add_record(&b, i);
	numbering_free(&b.counters);
	free(b.last_counts);
	if (result || sort_by_key(data->timeline, data->record_count))
		return out_of_memory(error);
	/* Newer versions of perf report each loss in both kinds of record. */
	data->lost = MAX(data->lost, b.lost_samples);
	data->has_jitdump &= !b.has_jitted_files;
	if (data->events->attr.use_clockid)
		data->time_mult = 0;
	choose_columns(data);
	return 0;
}

int perf_data_parse(struct perf_data *data, struct rawpmu_error *error)
{
	return perf_file_parse(&data->file, data->path, error) ?: read_contents(data, error);
}

int perf_data_open(struct perf_data *data, int fd, const char *path, struct rawpmu_error *error)
{
	*data = (struct perf_data){ .path = path };
	return perf_file_open(&data->file, fd, path, error) ?: read_contents(data, error);
}

void perf_data_free(struct perf_data *data)
{
	for_each_item(event, data->events, data->event_count)
		free(event->name);
	free(data->events);
	numbering_free(&data->ids);
	free(data->event_of_id);
	numbering_free(&data->listed_paths);
	free(data->listed_ids);
	free(data->timeline);
	free(data->members);
	perf_file_free(&data->file);
}

static const char *record_at(const struct perf_data *data, size_t index)
{
	uint64_t number = data->timeline[index].value;

	return number & MEMBER ? data->members[number - MEMBER].record : data->file.records[number];
}

bool timeline_sample(const struct perf_data *data, size_t index, struct sample *sample)
{
	uint64_t number = data->timeline[index].value;
	const char *record = record_at(data, index);
	struct counts counts;

	if (record_header(record).type != PERF_RECORD_SAMPLE ||
	    !read_sample(data, record, sample, &counts))
		return false;
	if (number & MEMBER) {
		sample->event = data->members[number - MEMBER].event;
		sample->period = data->members[number - MEMBER].period;
	}
	return true;
}

struct mapping_change timeline_change(const struct perf_data *data, size_t index)
{
	const char *record = record_at(data, index);
	struct perf_event_header header = record_header(record);
	unsigned int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor body = record_body(record);
	struct mapping_change change = { .pid = cursor_take(&body, 4) };

	if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2) {
		if (mode <= PERF_RECORD_MISC_USER && read_mapping(data, record, &change.mapping))
			change.kind = mode == PERF_RECORD_MISC_KERNEL ? KERNEL_MAPPING_ADDED :
									MAPPING_ADDED;
	} else if (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		change.kind = MAPPINGS_CLEARED;
	} else if (header.type == PERF_RECORD_FORK && !(header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		/* A new thread is its own parent process, and shares the mappings already. */
		change.parent = cursor_take(&body, 4);
		if (change.parent != change.pid)
			change.kind = MAPPINGS_INHERITED;
	}
	return change;
}

uint32_t pid_named(const struct perf_data *data, const char *name)
{
	/* The kernel keeps only this much of a name. */
	size_t length = strnlen(name, 15);

	for (size_t i = 0; i < data->record_count; i++) {
		const char *record = record_at(data, i);
		struct cursor body = record_body(record);
		uint32_t pid = cursor_take(&body, 8);

		if (record_header(record).type == PERF_RECORD_COMM && length &&
		    body.left > length && !memcmp(body.at, name, length) && !body.at[length])
			return pid;
	}
	return 0;
}

uint64_t chain_entry(const struct sample *sample, size_t index)
{
	return cursor_take(&(struct cursor){ sample->chain + 8 * index, 8, false }, 8);
}

uint64_t time_of_tsc(const struct perf_data *data, uint64_t tsc)
{
	return data->time_zero +
	       (uint64_t)((unsigned __int128)tsc * data->time_mult >> data->time_shift);
}
