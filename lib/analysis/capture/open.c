// SPDX-License-Identifier: MIT
/* Makes one capture of any number of files, and reads none that lies outside the window. */
#include "analysis/capture/paths.h"
#include "analysis/capture/regions.h"
#include "analysis/capture/settle.h"
#include "analysis/capture/threads.h"
#include "common/support/array.h"

#include <stdio.h>
#include <unistd.h>

void note_loss(struct capture *capture, const char *format, ...)
{
	SCOPED_BUFFER(reason);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&reason, format, arguments);
	va_end(arguments);
	capture->loss_unknown = true;
	if (capture->losses.length < MOST_LOSS_BYTES)
		buffer_add_note(&capture->losses, "%s", buffer_text(&reason));
}

/* Each stream gets its recorder's pairs beside its own, and each timebase has runs of its own. */
static int share_timebases(struct capture *capture, struct rawpmu_error *error)
{
	for (size_t i = 0; i < capture->stream_count; i++) {
		const struct stream *stream = capture->streams[i];
		struct timebase *base = &capture->timebases[stream->timebase];

		base->clock.khz = base->clock.khz ?: stream->tsc_khz;
		base->runs = MAX(base->runs, stream->run + 1);
	}
	for (size_t i = 0; i < capture->timebase_count; i++) {
		struct timebase *base = &capture->timebases[i];

		if (base->runs)
			clock_assess(&base->clock);
		base->first_run = capture->runs;
		capture->runs += base->runs;
	}
	for (size_t i = 0; i < capture->stream_count; i++) {
		struct stream *stream = capture->streams[i];
		struct clock own = stream->clock;

		stream->clock = capture->timebases[stream->timebase].clock;
		stream->clock.start = own.start;
		stream->clock.khz = own.khz;
		stream->run += capture->timebases[stream->timebase].first_run;
	}
	if (capture->runs > CAPTURE_MAX_RUNS)
		return fail(error, E2BIG, "%s has more than the limit of %d runs", capture->path,
			    CAPTURE_MAX_RUNS);
	return 0;
}

static int read_files(struct capture *capture, struct rawpmu_error *error)
{
	struct listing listing = { 0 };
	int result = 0;

	for (size_t i = 0; i < capture->file_count && !result; i++) {
		struct capture_file *file = &capture->files[i];

		if (window_meets(&capture->window, file->span.least_unix_ns,
				 file->span.greatest_unix_ns))
			result = read_file(capture, i, &listing, error);
		else
			close_descriptor(file);
	}
	result = result					 ?:
			 share_timebases(capture, error) ?:
							   settle_chunks(capture, &listing, error);
	listing_free(&listing);
	capture->loss_unknown |= !capture->complete;
	if (!result && capture->losses.failed)
		return out_of_memory(error);
	return result				    ?:
		       link_threads(capture, error) ?:
		       list_members(capture, error) ?:
						      name_regions(capture, error);
}

static int cover_file(const struct capture *whole, struct capture_file *file,
		      struct window *covered, struct rawpmu_error *error)
{
	struct capture one = { whole->path, .files = file, .file_count = 1, .window = ALL_OF_TIME };
	struct listing listing = { 0 };
	int result = read_file(&one, 0, &listing, error)  ?:
			     share_timebases(&one, error) ?:
			     find_covered(&one, &listing, covered, error);

	listing_free(&listing);
	one.files = NULL;
	one.file_count = 0;
	capture_close(&one);
	return result;
}

/* Only a file whose span reaches beyond what is known can widen that, so it works inwards. */
static int cover_files(struct capture *capture, struct window *covered, struct rawpmu_error *error)
{
	size_t count = capture->file_count;
	int result = 0;

	*covered = (struct window){ INT64_MAX, INT64_MIN };
	for (size_t i = 0; i < count && !result; i++) {
		struct capture_file *file = &capture->files[i % 2 ? count - 1 - i / 2 : i / 2];

		if (file->span.least_unix_ns < covered->from ||
		    file->span.greatest_unix_ns > covered->to)
			result = cover_file(capture, file, covered, error);
	}
	return result;
}

static int choose_window(struct capture *capture, const struct window_request *request,
			 struct rawpmu_error *error)
{
	struct window covered = ALL_OF_TIME;
	bool is_relative;
	int result = check_window(request, &is_relative, error);

	if (!result && is_relative)
		result = cover_files(capture, &covered, error);
	if (result || covered.from > covered.to)
		return result;
	return resolve_window(request, covered, &capture->window, error);
}

static int refuse_empty_window(struct capture *capture, struct rawpmu_error *error)
{
	struct window covered;

	for_each_item(region, capture->regions, capture->region_count)
		if (region->kept || region->dropped)
			return 0;
	for_each_item(region, capture->regions, capture->region_count)
		if (region->is_cut)
			return fail(
				error, ENODATA,
				"%s is thinned, and has kept no pass of that time: ask for longer",
				capture->path);
	if (cover_files(capture, &covered, error))
		return -error->code;
	if (covered.from > covered.to)
		return 0;
	return fail(error, ENODATA, "%s has no pass in that time: its passes run from %s to %s",
		    capture->path, time_text(covered.from).text, time_text(covered.to).text);
}

int capture_open_paths(struct capture *capture, const char *const *paths, size_t count,
		       const struct window_request *window, struct rawpmu_error *error)
{
	int result;

	*capture = (struct capture){ *paths, .window = ALL_OF_TIME, .complete = true };
	if (count > 1) {
		buffer_add(&capture->name, "%s (and %zu more)", *paths, count - 1);
		capture->path = buffer_text(&capture->name);
	}
	result = find_files(capture, paths, count, error);
	if (!result && window)
		result = choose_window(capture, window, error);
	result = result ?: note_missing_files(capture, error) ?: read_files(capture, error);
	return result || !window_is_set(&capture->window) ? result :
							    refuse_empty_window(capture, error);
}

int capture_open(struct capture *capture, int fd, const char *path, struct rawpmu_error *error)
{
	struct capture_file file = { strdup(path), .fd = fd };

	*capture = (struct capture){ path, .window = ALL_OF_TIME, .complete = true };
	if (!file.path || !array_push(capture->files, capture->file_count, file)) {
		close_descriptor(&file);
		free(file.path);
		return out_of_memory(error);
	}
	return examine_file(capture->files, error) ?: read_files(capture, error);
}

void capture_close(struct capture *capture)
{
	for (size_t i = 0; i < capture->stream_count; i++) {
		stream_free(capture->streams[i]);
		free(capture->streams[i]);
	}
	for (size_t i = 0; i < capture->region_count; i++) {
		event_list_free(&capture->regions[i].events);
		free(capture->regions[i].chunks);
		free(capture->regions[i].members);
		free_region_names(&capture->regions[i]);
	}
	for (size_t i = 0; i < capture->file_count; i++) {
		close_descriptor(&capture->files[i]);
		free(capture->files[i].path);
	}
	for_each_item(base, capture->timebases, capture->timebase_count)
		free(base->clock.pairs);
	free_tree_of_streams(capture->region_names);
	buffer_free(&capture->losses);
	buffer_free(&capture->name);
	free(capture->timebases);
	free(capture->files);
	free(capture->streams);
	free(capture->regions);
}
