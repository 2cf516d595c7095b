// SPDX-License-Identifier: MIT
#include "analysis/profile/perf_data.h"
#include "common/support/array.h"

#include <sys/mman.h>
#include <sys/stat.h>

enum { HEADER_BYTES = 104, DATA_AT = 40, FEATURES_AT = 72, FEATURE_EVENT_DESC = 12 };
enum { RECORD_TIME_CONV = 79, RECORD_COMPRESSED = 81, RECORD_COMPRESSED2 = 83 };
enum { MMAP2_NAME_AT = 72, MOST_BUILD_ID_BYTES = 20 };

#define REQUIRED_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* A read past the cursor's end gives 0 and sets .overran, so one check can follow many reads. */
struct cursor {
	const char *at;
	size_t left;
	bool overran;
};

/* Reads an integer that may not be aligned. */
static uint64_t load(const void *at, size_t bytes)
{
	uint64_t value = 0;

	memcpy(&value, at, bytes);
	return value;
}

static struct perf_event_header header_at(const struct perf_data *data, size_t offset)
{
	struct perf_event_header header;

	memcpy(&header, data->bytes + offset, sizeof(header));
	return header;
}

static const char *skip(struct cursor *cursor, uint64_t bytes)
{
	const char *at = cursor->at;

	cursor->overran |= bytes > cursor->left;
	if (cursor->overran)
		return NULL;
	cursor->at += bytes;
	cursor->left -= bytes;
	return at;
}

static uint64_t take(struct cursor *cursor, size_t bytes)
{
	const char *at = skip(cursor, bytes);

	return at ? load(at, bytes) : 0;
}

/* The file describes a section by its offset and size. Those two numbers are at @offset. */
static struct cursor section_at(const struct perf_data *data, uint64_t offset)
{
	struct cursor description = { data->bytes, data->size, false }, section = description;
	uint64_t size;

	skip(&description, offset);
	skip(&section, take(&description, 8));
	size = take(&description, 8);
	section.overran |= description.overran || size > section.left;
	section.left = section.overran ? 0 : size;
	return section;
}

static struct cursor body_at(const struct perf_data *data, size_t offset)
{
	size_t header = sizeof(struct perf_event_header);

	return (struct cursor){ data->bytes + offset + header,
				header_at(data, offset).size - header, false };
}

static int damaged(const struct perf_data *data, struct rawpmu_error *error)
{
	return fail(error, EINVAL, "%s is damaged, or perf was stopped before it had finished",
		    data->path);
}

/* IBS samples every mode, so only the name's suffix says which modes the user asked for. */
static unsigned int wanted_modes(const struct sampled_event *event)
{
	const char *suffix = strrchr(event->name, ':');
	unsigned int modes = 0;

	if (suffix && parse_modes(suffix + 1, &modes, &(bool){ false }) && modes)
		return modes;
	return (event->attr.exclude_user ? 0 : MODE_USER) |
	       (event->attr.exclude_kernel ? 0 : MODE_KERNEL);
}

/* If two events claim one id, the first keeps it. */
static int read_ids(struct perf_data *data, struct cursor *cursor, uint64_t count)
{
	while (count--) {
		size_t known = data->ids.count;
		int number = numbering_add_item(&data->ids, take(cursor, 8), 0, data->event_of_id);

		if (number < 0)
			return number;
		if (data->ids.count > known)
			data->event_of_id[number] = data->event_count;
	}
	return 0;
}

static int read_event(struct perf_data *data, struct cursor *cursor, size_t attr_bytes,
		      struct rawpmu_error *error)
{
	struct sampled_event *event = &data->events[data->event_count];
	const char *attr = skip(cursor, attr_bytes);
	uint64_t ids = take(cursor, 4), name_bytes = take(cursor, 4);
	const char *name = skip(cursor, name_bytes);

	if (!attr || !name || ids > cursor->left / 8)
		return damaged(data, error);
	memcpy(&event->attr, attr, MIN(attr_bytes, sizeof(event->attr)));
	event->name = strndup(name, name_bytes);
	if (!event->name)
		return out_of_memory(error);
	event->modes = wanted_modes(event);
	if ((event->attr.sample_type & REQUIRED_FIELDS) != REQUIRED_FIELDS ||
	    event->attr.sample_type & PERF_SAMPLE_READ || !event->attr.sample_id_all)
		return fail(error, EINVAL, "%s: the samples of %s have no time, or carry counts",
			    data->path, event->name);
	event->column = -1;
	if (event->attr.type != PERF_TYPE_SOFTWARE || event->attr.config != PERF_COUNT_SW_DUMMY) {
		if (data->column_count == MAX_SAMPLED)
			return fail(error, E2BIG, "%s has more than %d events", data->path,
				    MAX_SAMPLED);
		event->column = (int)data->column_count;
		data->columns[data->column_count++] = event;
	}
	if (read_ids(data, cursor, ids))
		return out_of_memory(error);
	data->event_count++;
	return 0;
}

/* After the records comes a table with a section for each feature that the header lists. */
static int read_events(struct perf_data *data, uint64_t table, struct rawpmu_error *error)
{
	uint64_t features = load(data->bytes + FEATURES_AT, 8);
	struct cursor cursor = section_at(
		data, table + 16ULL * __builtin_popcountll(features % BIT(FEATURE_EVENT_DESC)));
	uint64_t count = take(&cursor, 4), attr_bytes = take(&cursor, 4);
	int result = 0;

	if (!(features & BIT(FEATURE_EVENT_DESC)))
		return damaged(data, error);
	if (count > ARRAY_SIZE(data->events))
		return fail(error, E2BIG, "%s has more than %d events", data->path, MAX_SAMPLED);
	while (count-- && !result)
		result = read_event(data, &cursor, attr_bytes, error);
	return result || data->column_count ? result : damaged(data, error);
}

/* Records that perf synthesises have an id of no event, and use the first event's layout. */
static const struct sampled_event *event_of(const struct perf_data *data, uint64_t id)
{
	int number = numbering_find(&data->ids, id, 0);

	return &data->events[number < 0 ? 0 : data->event_of_id[number]];
}

static uint64_t take_if(struct cursor *cursor, bool present)
{
	return present ? take(cursor, 8) : 0;
}

static bool read_sample(const struct perf_data *data, size_t offset, struct sample *sample)
{
	struct cursor cursor = body_at(data, offset);
	uint64_t fields = data->events->attr.sample_type, id;

	/* All events' samples have the same fields, unless each starts with its event's id. */
	sample->event = data->events;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		sample->event = event_of(data, take(&cursor, 8));
	fields = sample->event->attr.sample_type;
	sample->in_kernel = (header_at(data, offset).misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
			    PERF_RECORD_MISC_USER;
	sample->ip = take(&cursor, 8);
	sample->pid = take(&cursor, 4);
	sample->tid = take(&cursor, 4);
	sample->time = take(&cursor, 8);
	take_if(&cursor, fields & PERF_SAMPLE_ADDR);
	id = take_if(&cursor, fields & PERF_SAMPLE_ID);
	if (fields & PERF_SAMPLE_ID)
		sample->event = event_of(data, id);
	take_if(&cursor, fields & PERF_SAMPLE_STREAM_ID);
	take_if(&cursor, fields & PERF_SAMPLE_CPU);
	sample->period = fields & PERF_SAMPLE_PERIOD ? take(&cursor, 8) :
						       sample->event->attr.sample_period;
	sample->depth = take_if(&cursor, fields & PERF_SAMPLE_CALLCHAIN);
	sample->chain = cursor.at;
	return !cursor.overran && sample->depth <= cursor.left / 8;
}

static bool read_mapping(const struct perf_data *data, size_t offset,
			 struct mapping_record *mapping)
{
	struct perf_event_header header = header_at(data, offset);
	const char *record = data->bytes + offset;

	if (header.size <= MMAP2_NAME_AT ||
	    !memchr(record + MMAP2_NAME_AT, 0, header.size - MMAP2_NAME_AT))
		return false;
	*mapping = (struct mapping_record){
		.start = load(record + 16, 8),
		.size = load(record + 24, 8),
		.offset = load(record + 32, 8),
		.path = record + MMAP2_NAME_AT,
		.build_id = (const uint8_t *)record + 44,
		.build_id_bytes =
			header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? load(record + 40, 1) : 0,
	};
	return mapping->build_id_bytes <= MOST_BUILD_ID_BYTES;
}

/* A record that is not a sample ends with some of a sample's fields, the time among them. */
static bool read_trailing_time(const struct perf_data *data, size_t offset, uint64_t *time)
{
	const uint64_t after_time = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_IDENTIFIER;
	struct cursor body = body_at(data, offset);
	uint64_t fields = data->events->attr.sample_type;
	size_t from_end;

	if (body.left < 8)
		return false;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		fields = event_of(data, load(body.at + body.left - 8, 8))->attr.sample_type;
	from_end = 8 + 8 * (size_t)__builtin_popcountll(fields & after_time);
	if (body.left < from_end + 8)
		return false;
	*time = load(body.at + body.left - from_end, 8);
	return true;
}

static int add_to_timeline(struct perf_data *data, size_t offset, struct rawpmu_error *error)
{
	uint32_t type = header_at(data, offset).type;
	struct mapping_record mapping;
	struct sample sample;

	if (type == PERF_RECORD_SAMPLE ? !read_sample(data, offset, &sample) :
					 !read_trailing_time(data, offset, &sample.time))
		return damaged(data, error);
	if (type == PERF_RECORD_MMAP2 && !read_mapping(data, offset, &mapping))
		return damaged(data, error);
	if (!array_push(data->timeline, data->record_count, ((struct pair){ sample.time, offset })))
		return out_of_memory(error);
	return 0;
}

static int read_records(struct perf_data *data, struct cursor records, struct rawpmu_error *error)
{
	uint64_t lost_samples = 0;

	while (records.left) {
		size_t offset = records.at - data->bytes;
		uint32_t type = take(&records, 4);
		uint64_t size = take(&records, 4) >> 16;
		struct cursor body;
		int result;

		if (size < sizeof(struct perf_event_header) || !skip(&records, size - 8))
			return damaged(data, error);
		body = body_at(data, offset);
		switch (type) {
		case PERF_RECORD_SAMPLE:
		case PERF_RECORD_MMAP2:
		case PERF_RECORD_FORK:
		case PERF_RECORD_COMM:
			result = add_to_timeline(data, offset, error);
			if (result)
				return result;
			break;
		case PERF_RECORD_LOST:
			skip(&body, 8);
			data->lost += take(&body, 8);
			break;
		case PERF_RECORD_LOST_SAMPLES:
			lost_samples += take(&body, 8);
			break;
		case PERF_RECORD_THROTTLE:
			data->throttled++;
			break;
		case RECORD_TIME_CONV:
			data->time_shift = take(&body, 8) % 64;
			data->time_mult = take(&body, 8);
			data->time_zero = take(&body, 8);
			break;
		case RECORD_COMPRESSED:
		case RECORD_COMPRESSED2:
			return fail(error, EINVAL, "%s is compressed: record without -z",
				    data->path);
		default:
			break;
		}
	}
	/* Newer versions of perf report each loss in both kinds of record. */
	data->lost = MAX(data->lost, lost_samples);
	return sort_by_key(data->timeline, data->record_count) ? out_of_memory(error) : 0;
}

int perf_data_parse(struct perf_data *data, struct rawpmu_error *error)
{
	struct cursor records;
	int result;

	if (data->size < HEADER_BYTES || memcmp(data->bytes, "PERFILE2", 8) != 0 ||
	    load(data->bytes + 8, 8) != HEADER_BYTES)
		return fail(error, EINVAL, "%s is not a file that `perf record -o` wrote",
			    data->path);
	records = section_at(data, DATA_AT);
	if (!records.left)
		return damaged(data, error);
	result = read_events(data, records.at + records.left - data->bytes, error) ?:
			 read_records(data, records, error);
	if (data->events->attr.use_clockid)
		data->time_mult = 0;
	return result;
}

int perf_data_open(struct perf_data *data, int fd, const char *path, struct rawpmu_error *error)
{
	struct stat status;

	*data = (struct perf_data){ .path = path };
	if (fstat(fd, &status))
		return fail(error, errno, "cannot read %s: %s", path, errno_text(errno));
	data->modified = status.st_mtime;
	if (S_ISREG(status.st_mode) && status.st_size) {
		const char *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (bytes == MAP_FAILED)
			return fail(error, errno, "cannot read %s: %s", path, errno_text(errno));
		data->bytes = bytes;
		data->size = status.st_size;
		data->mapped = true;
	}
	return perf_data_parse(data, error);
}

void perf_data_free(struct perf_data *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(data->events); i++)
		free(data->events[i].name);
	numbering_free(&data->ids);
	free(data->event_of_id);
	free(data->timeline);
	if (data->mapped)
		munmap((void *)data->bytes, data->size);
}

bool timeline_sample(const struct perf_data *data, size_t index, struct sample *sample)
{
	size_t offset = data->timeline[index].value;

	return header_at(data, offset).type == PERF_RECORD_SAMPLE &&
	       read_sample(data, offset, sample);
}

struct mapping_change timeline_change(const struct perf_data *data, size_t index)
{
	size_t offset = data->timeline[index].value;
	struct perf_event_header header = header_at(data, offset);
	struct cursor body = body_at(data, offset);
	struct mapping_change change = { .pid = take(&body, 4) };

	if (header.type == PERF_RECORD_MMAP2 && read_mapping(data, offset, &change.mapping)) {
		change.kind = MAPPING_ADDED;
	} else if (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		change.kind = MAPPINGS_CLEARED;
	} else if (header.type == PERF_RECORD_FORK && !(header.misc & PERF_RECORD_MISC_FORK_EXEC)) {
		/* A new thread is its own parent process, and shares the mappings already. */
		change.parent = take(&body, 4);
		if (change.parent != change.pid)
			change.kind = MAPPINGS_INHERITED;
	}
	return change;
}

uint32_t pid_named(const struct perf_data *data, const char *name)
{
	/* The kernel keeps only this much of a name. */
	size_t length = strnlen(name, 15);

	for_each_item(record, data->timeline, data->record_count) {
		struct cursor body = body_at(data, record->value);
		uint32_t pid = take(&body, 8);

		if (header_at(data, record->value).type == PERF_RECORD_COMM && length &&
		    body.left > length && !memcmp(body.at, name, length) && !body.at[length])
			return pid;
	}
	return 0;
}

uint64_t chain_entry(const struct sample *sample, size_t index)
{
	return load(sample->chain + 8 * index, 8);
}

uint64_t time_of_tsc(const struct perf_data *data, uint64_t tsc)
{
	return data->time_zero +
	       (uint64_t)((unsigned __int128)tsc * data->time_mult >> data->time_shift);
}
