// SPDX-License-Identifier: MIT
#include "view/captures.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
	double started, shown;
	uint64_t bytes;
	bool on_screen;
} progress;

/* On a terminal it is one line that changes. In a log it is a line every five seconds. */
static void show_progress(const struct capture *capture, size_t more_bytes)
{
	bool terminal = isatty(STDERR_FILENO);
	double now = seconds_now();

	progress.bytes += more_bytes;
	if (now - progress.started < 1 || now - progress.shown < (terminal ? 0.2 : 5))
		return;
	progress.shown = now;
	progress.on_screen = terminal;
	fputs(terminal ? "\r" : "", stderr);
	print_safely(stderr, "Reading %s: %" PRIu64 " MiB so far", capture->path,
		     progress.bytes >> 20);
	fputs(terminal ? "" : "\n", stderr);
}

void end_progress(void)
{
	if (progress.on_screen)
		fputs("\r\033[K", stderr);
	progress.on_screen = false;
}

bool region_is_wanted(const struct captured_region *region, const char *name)
{
	return name ? !strcmp(region->first->name, name) : true;
}

void open_capture_fd(struct capture *capture, int fd, const char *path)
{
	struct rawpmu_error error;

	if (capture_open(capture, fd, path, &error))
		die_of(&error);
}

void open_capture(struct capture *capture, const char *path, const char *region)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
				     dup(STDIN_FILENO);
	char names[512] = "";
	uint64_t passes = 0;
	bool named = !region;

	if (fd < 0)
		die(STATUS_USAGE, "cannot open %s: %s", path, errno_text(errno));
	open_capture_fd(capture, fd, path);
	progress.started = progress.shown = seconds_now();
	capture->progress = show_progress;
	if (!capture->complete)
		warn("%s has no end: its recorder was cut off, or is still running. Every whole "
		     "chunk is used",
		     path);
	for (size_t i = 0; i < capture->region_count; i++) {
		append(names, sizeof(names), "%s%s", i ? ", " : "",
		       capture->regions[i].first->name);
		if (!region_is_wanted(&capture->regions[i], region))
			continue;
		named = true;
		passes += capture->regions[i].passes;
	}
	if (!named && *names)
		die(STATUS_UNMEASURED, "%s has no region '%s'; it has %s", path, region, names);
	if (!passes)
		die(STATUS_UNMEASURED, "%s is empty: no pass was recorded", path);
}

struct long_text region_title(const struct captured_region *region)
{
	struct long_text title = { "" };

	append(title.text, sizeof(title.text), "%s", region->first->name);
	if (region->first->cpu.hybrid)
		append(title.text, sizeof(title.text), " (%s)", region->first->cpu.unit);
	return title;
}

struct long_text column_title(const struct captured_region *region, unsigned int column)
{
	struct long_text title = { "" };
	char suffix[8] = "";

	append(title.text, sizeof(title.text), "%s", column_name(region, column));
	if (column)
		append(suffix, sizeof(suffix), ":%s",
		       modes_name(region->events.events[column - 1].modes));
	if (!same_name(title.text + MAX(strlen(title.text), strlen(suffix)) - strlen(suffix),
		       suffix))
		append(title.text, sizeof(title.text), "%s", suffix);
	return title;
}

struct long_text flags_text(unsigned int flags, const char *separator)
{
	struct long_text names = { "" };

	for_each_bit(bit, flags)
		append(names.text, sizeof(names.text), "%s%s", *names.text ? separator : "",
		       flag_name(bit));
	return names;
}

bool flag_is_known(const struct captured_region *region, unsigned int bit)
{
	return (region->flags_known | RAWPMU_TOO_LONG | RAWPMU_INVALID) >> bit & 1;
}

static void describe_stream(char *lines, size_t size, const struct stream *stream)
{
	char *notes = check_allocation(strdup(stream_value(stream, "notes"))), *rest,
	     line[1024] = "";
	const char *pmu = stream_value(stream, "pmu");

	append(line, sizeof(line), "%s backend, %s fence, %s, %s PMU%s",
	       stream_value(stream, "backend"), stream_value(stream, "fence"),
	       uarch_name(stream->cpu.uarch), strcmp(pmu, "none") ? pmu : "no",
	       stream->layout.marks && stream->layout.mark_counters < stream->layout.counters ?
		       ", only the TSC at marks" :
		       "");
	if (stream->one_in > 1)
		append(line, sizeof(line), ", sampling 1 pass in %" PRIu32, stream->one_in);
	append_note(lines, size, "%s", line);
	for (char *note = strtok_r(notes, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest))
		append_note(lines, size, "%s", note);
	free(notes);
}

char *provenance(const struct capture *capture, const struct captured_region *region,
		 const struct metric_list *metrics)
{
	size_t size = 8192;
	char *lines = allocate(size, 1);
	uint64_t smis = 0;

	for (size_t i = 0; i < capture->stream_count; i++) {
		const struct stream *stream = capture->streams[i];

		if (&capture->regions[stream->region] != region)
			continue;
		describe_stream(lines, size, stream);
		smis += stream->smis == UINT64_MAX ? 0 : stream->smis;
		if (stream->event_count != region->events.count)
			append_note(
				lines, size,
				"the events changed on the way, so each covers only some passes");
	}
	if (smis)
		append(lines, size,
		       "%" PRIu64 " SMIs arrived while it was recording, and no flag shows which "
		       "passes they hit\n",
		       smis);
	if (metrics)
		note_metric_caveats(metrics, lines, size);
	return lines;
}

void print_lines(FILE *out, const char *lead, const char *lines)
{
	char *copy = check_allocation(strdup(lines)), *rest;

	for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		print_paragraph(out, lead, line);
	free(copy);
}

static void json_stream(struct json *json, const struct stream *stream)
{
	static const char *const keys[] = { "program", "build_id", "backend",	"fence",
					    "pmu",     "kernel",   "microcode", "library" };

	json_object(json, NULL);
	json_count(json, "run", stream->run);
	json_unsigned(json, "pid", stream->pid);
	json_unsigned(json, "tid", stream->tid);
	json_count(json, "cpu", stream->pinned ? stream->cpu.number : RAWPMU_NO_COUNT);
	json_string(json, "brand", stream->cpu.brand);
	json_string(json, "microarchitecture", uarch_name(stream->cpu.uarch));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_string(json, keys[i],
			    *stream_value(stream, keys[i]) ? stream_value(stream, keys[i]) : NULL);
	json_unsigned(json, "tsc_khz", stream->tsc_khz);
	json_count(json, "one_in", stream->one_in);
	json_count(json, "smis",
		   stream->smis == UINT64_MAX ? RAWPMU_NO_COUNT : (int64_t)stream->smis);
	json_unsigned(json, "passes", stream->passes);
	json_unsigned(json, "dropped", stream->dropped);
	json_array(json, "events");
	for (unsigned int i = 0; i < stream->event_count; i++)
		json_string(json, NULL, stream->events[i].name);
	json_close(json);
	json_close(json);
}

void json_provenance(struct json *json, const struct capture *capture,
		     const struct captured_region *region, const struct metric_list *metrics)
{
	char *lines = provenance(capture, region, metrics);

	json_string(json, "name", region->first->name);
	json_string(json, "core_type", region->first->cpu.hybrid ? region->first->cpu.unit : NULL);
	json_string(json, "backend", stream_value(region->first, "backend"));
	json_bool(json, "emulated", region->first->cpu.emulated);
	json_lines(json, "notes", lines);
	json_array(json, "streams");
	for (size_t i = 0; i < capture->stream_count; i++)
		if (&capture->regions[capture->streams[i]->region] == region)
			json_stream(json, capture->streams[i]);
	json_close(json);
	free(lines);
}

void json_flags(struct json *json, const char *key, unsigned int flags)
{
	json_array(json, key);
	for_each_bit(bit, flags)
		json_string(json, NULL, flag_name(bit));
	json_close(json);
}

void json_values(struct json *json, const struct captured_region *region, const int64_t *row)
{
	json_count(json, "ns", row[0]);
	json_object(json, "counts");
	for (unsigned int column = 1; column < region->columns; column++)
		json_count(json, column_name(region, column), row[column]);
	json_close(json);
}

void json_pass_values(struct json *json, const struct captured_region *region,
		      const int64_t *values)
{
	json_values(json, region, values);
	json_array(json, "stages");
	for (unsigned int row = 1; row < region->rows; row++) {
		json_object(json, NULL);
		json_string(json, "name", row_name(region, row));
		json_values(json, region, values + (size_t)row * region->columns);
		json_close(json);
	}
	json_close(json);
}

struct cell metric_cell(const struct metric *metric, double value)
{
	struct cell cell = { "-" };

	if (!isnan(value))
		snprintf(cell.text, sizeof(cell.text),
			 *metric->unit == '%' ? "%.1f%s" :
			 *metric->unit	      ? "%.2f %s" :
						"%.2f%s",
			 value * metric->scale, metric->unit);
	return cell;
}

void json_metric_value(struct json *json, const struct metric *metric, double value,
		       const struct rawpmu_error *reason)
{
	json_object(json, NULL);
	json_string(json, "name", metric->name);
	json_count(json, "level", metric->level ? metric->level : RAWPMU_NO_COUNT);
	json_number(json, "value", value);
	json_string(json, "reason", reason->code ? reason->text : NULL);
	json_close(json);
}
