// SPDX-License-Identifier: MIT
#include "analysis/profile/perf_header.h"
#include "common/support/array.h"
#include "common/support/buffer.h"

#include <sys/utsname.h>

enum { UPDATE_OF_NAME = 2, MISC_BUILD_ID_SIZE = 1 << 15 };

/* The functions that return a number return 0 or -ENOMEM. */

/* If two events claim one id, the first keeps it. */
static int add_event(struct perf_data *data, struct cursor attr, struct cursor ids)
{
	struct sampled_event event = { .column = -1 };

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return 0;
	memcpy(&event.attr, attr.at, MIN(attr.left, sizeof(event.attr)));
	while (ids.left >= 8 && !ids.overran) {
		size_t known = data->ids.count;
		int number =
			numbering_add_item(&data->ids, cursor_take(&ids, 8), 0, data->event_of_id);

		if (number < 0)
			return number;
		if (data->ids.count > known)
			data->event_of_id[number] = data->event_count;
	}
	return array_push(data->events, data->event_count, event) ? 0 : -ENOMEM;
}

static int set_name(struct sampled_event *event, struct cursor name)
{
	if (!name.left || name.overran || !*name.at)
		return 0;
	free(event->name);
	event->name = strndup(name.at, name.left);
	return event->name ? 0 : -ENOMEM;
}

static int read_attributes(struct perf_data *data)
{
	struct cursor table = data->file.attributes;
	uint64_t bytes = data->file.attribute_bytes;

	while (bytes > 16 && table.left >= bytes) {
		struct cursor attr = cursor_split(&table, bytes - 16);

		if (add_event(data, attr, perf_file_section(&data->file, &table)))
			return -ENOMEM;
	}
	return 0;
}

/* This feature repeats the attributes in their order, and adds the names. */
static int read_descriptions(struct perf_data *data)
{
	struct cursor cursor = data->file.features[FEATURE_EVENT_DESC];
	uint64_t count = cursor_take(&cursor, 4), attr_bytes = cursor_take(&cursor, 4);

	for (size_t i = 0; i < count; i++) {
		struct cursor attr = cursor_split(&cursor, attr_bytes);
		uint64_t id_count = cursor_take(&cursor, 4);
		struct cursor name = cursor_split(&cursor, cursor_take(&cursor, 4));
		struct cursor ids = cursor_split(&cursor, 8 * id_count);

		if (cursor.overran)
			break;
		if ((i == data->event_count && add_event(data, attr, ids)) ||
		    (i < data->event_count && set_name(&data->events[i], name)))
			return -ENOMEM;
	}
	return 0;
}

static int add_build_id(struct perf_data *data, const char *record)
{
	struct perf_event_header header = record_header(record);
	unsigned int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor body = record_body(record);
	struct build_id id;
	const char *path;
	int number;

	cursor_skip(&body, 4);
	id.bytes = (const uint8_t *)cursor_skip(&body, MOST_BUILD_ID_BYTES);
	id.size = cursor_take(&body, 4) & 0xff;
	if (!(header.misc & MISC_BUILD_ID_SIZE) || id.size > MOST_BUILD_ID_BYTES)
		id.size = MOST_BUILD_ID_BYTES;
	path = cursor_string(body);
	if (!path || mode > PERF_RECORD_MISC_USER)
		return 0;
	/* perf lists the kernel under the path of its image, if it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && !strncmp(basename(path), "vmlinux", 7))
		path = KERNEL_IMAGE;
	number = numbering_add_text_item(&data->listed_paths, path, strlen(path), data->listed_ids);
	if (number >= 0)
		data->listed_ids[number] = id;
	return MIN(number, 0);
}

static int read_build_ids(struct perf_data *data)
{
	struct cursor table = data->file.features[FEATURE_BUILD_ID];

	while (!table.overran && table.left >= sizeof(struct perf_event_header)) {
		const char *record = table.at;
		size_t size = record_header(record).size;

		if (size < sizeof(struct perf_event_header) || !cursor_skip(&table, size))
			break;
		if (add_build_id(data, record))
			return -ENOMEM;
	}
	return 0;
}

/* A stream has no place for a header, so it has these records. */
static int read_header_record(struct perf_data *data, const char *record)
{
	struct cursor body = record_body(record), start = body, attr;
	int number;

	switch (record_header(record).type) {
	case RECORD_ATTR:
		attr = cursor_split(&body, cursor_take(&start, 8) >> 32 ?: PERF_ATTR_SIZE_VER0);
		return add_event(data, attr, body);
	case RECORD_EVENT_UPDATE:
		if (cursor_take(&body, 8) != UPDATE_OF_NAME)
			return 0;
		number = numbering_find(&data->ids, cursor_take(&body, 8), 0);
		return number < 0 ? 0 : set_name(&data->events[data->event_of_id[number]], body);
	case RECORD_BUILD_ID:
		return add_build_id(data, record);
	default:
		return 0;
	}
}

/* The names are at the end of a file, so one that was cut short has none. */
static char *name_from_attributes(const struct perf_event_attr *attr)
{
	static const char *const names[][6] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults" },
	};
	struct buffer name = { 0 };

	if (attr->type < ARRAY_SIZE(names) && attr->config < ARRAY_SIZE(*names))
		buffer_add(&name, "%s", names[attr->type][attr->config]);
	else if (attr->type == PERF_TYPE_RAW)
		buffer_add(&name, "r%llx", attr->config);
	else
		buffer_add(&name, "type=%u,config=0x%llx", attr->type, attr->config);
	if (attr->exclude_user != attr->exclude_kernel)
		buffer_add(&name, attr->exclude_user ? ":k" : ":u");
	return buffer_take(&name);
}

/* IBS samples every mode, so only the name's suffix says which modes the user asked for. */
static unsigned int wanted_modes(const struct sampled_event *event)
{
	const char *suffix = strrchr(event->name, ':');
	unsigned int modes = 0;

	if (suffix && parse_modes(suffix + 1, &modes, &(bool){ false }) && modes)
		return modes;
	return counted_modes(event);
}

static const char *feature_text(const struct perf_data *data, unsigned int feature)
{
	struct cursor cursor = data->file.features[feature];

	return cursor_string(cursor_split(&cursor, cursor_take(&cursor, 4)));
}

static struct provenance provenance_of(const struct perf_data *data)
{
	const char *arch = feature_text(data, FEATURE_ARCH);
	const char *release = feature_text(data, FEATURE_OS_RELEASE);
	struct utsname here = { 0 };

	uname(&here);
	return (struct provenance){
		.written = data->file.modified,
		.other_arch = arch && strcmp(arch, here.machine) != 0 ? arch : NULL,
		.same_kernel = release && !strcmp(release, here.release),
		.other_kernel = release && strcmp(release, here.release) != 0,
	};
}

int read_perf_header(struct perf_data *data, struct rawpmu_error *error)
{
	int result = read_attributes(data) ?: read_build_ids(data);

	for (size_t i = 0; !result && i < data->file.record_count; i++)
		result = read_header_record(data, data->file.records[i]);
	if (result || read_descriptions(data))
		return out_of_memory(error);
	if (!data->event_count)
		return fail(error, EINVAL, "%s is damaged or cut short: it describes no event",
			    data->path);
	for (unsigned int i = 0; i < data->event_count; i++) {
		struct sampled_event *event = &data->events[i];

		event->name = event->name ?: name_from_attributes(&event->attr);
		if (!event->name)
			return out_of_memory(error);
		event->modes = wanted_modes(event);
	}
	data->provenance = provenance_of(data);
	return 0;
}
