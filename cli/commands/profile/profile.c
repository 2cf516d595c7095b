// SPDX-License-Identifier: MIT
#include "analysis/profile/coverage.h"
#include "analysis/profile/judge.h"
#include "commands/profile/input.h"
#include "commands/profile/leaderless.h"
#include "commands/profile/run.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "options/functions.h"
#include "os/capture_file.h"
#include "os/child.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "os/messages.h"
#include "os/output_file.h"
#include "view/html/flames.h"
#include "view/profile/folded.h"
#include "view/profile/tables.h"
#include "view/profile/wording.h"

#include <math.h>
#include <unistd.h>

enum { DEFAULT_FREQUENCY = 4000 };
#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

static struct {
	char *events;
	struct sampling sampling;
	const char *input, *region, *folded, *html;
	double slowest; /* a fraction, or 0 */
	uint64_t rows;
	bool stacks, json;
} settings = { .sampling.cpu = ANY_CPU, .rows = 15 };

static void take_slowest(const char *text)
{
	const char *unit;
	double percent = parse_double(text, &unit);

	if (strcmp(skip_space(unit), "%") != 0 || !(percent > 0 && percent <= 50))
		die(STATUS_USAGE,
		    "--slowest takes a share of up to 50%%, such as 1%% or 0.1%%, not '%s'", text);
	settings.slowest = percent / 100;
}

static void take_frequency(const char *text)
{
	settings.sampling.frequency =
		same_name(text, "max") ?
			(uint64_t)read_number_setting(DEFAULT_FREQUENCY, MAX_SAMPLE_RATE) :
			number_option("-F", text, 1, 1000000);
}

static const struct command_option options[] = {
	OPT_EVENTS(&settings.events,
		   "up to 8 events (default: cycles); :p insists on precise samples"),
	OPT_CALL('F', "freq", "HZ", take_frequency,
		 "samples a second, of each event, or max (default: 4000)"),
	OPT_NUMBER('c', "count", "PERIOD", &settings.sampling.period, 1, INT32_MAX,
		   "or a sample for every so many events"),
	OPT_FLAG('g', "call-graph", &settings.stacks, "record stacks, by frame pointers"),
	OPT_TEXT(0, "unwind", "METHOD", &settings.sampling.unwinding,
		 "or by dwarf or lbr; perf's --call-graph METHOD does the same"),
	OPT_CPU(&settings.sampling.cpu, "pin the command to this CPU"),
	OPT_PID(&settings.sampling.pid, "a running process, until it or the command ends"),
	OPT_SECONDS(0, "duration", &settings.sampling.duration, "with -p, stop after this long"),
	OPT_TEXT('o', "output", "FILE", &settings.sampling.path,
		 "perf's samples (default: perf.data); passes go to FILE.rawpmu"),
	OPT_TEXT('i', "input", "FILE", &settings.input,
		 "read a profile, or what perf record wrote; - is standard input"),
	OPT_FUNCTIONS,
	OPT_TEXT(0, "region", "NAME", &settings.region,
		 "only the samples inside this region's passes"),
	OPT_CALL(0, "slowest", "SHARE", take_slowest,
		 "only those in its slowest passes, such as 1%, beside the others"),
	OPT_NUMBER(0, "rows", "N", &settings.rows, 1, 100000, "in each table (default: 15)"),
	OPT_TEXT(0, "folded", "FILE", &settings.folded, "write folded stacks"),
	OPT_TEXT(0, "html", "FILE", &settings.html, "write flame graphs"),
	OPT_JSON(&settings.json),
	OPT_END,
};

static void check_settings(void)
{
	const struct sampling *s = &settings.sampling;

	check_asked_functions(*s->command && !s->pid && !settings.input);
	if ((*s->command || s->pid) == !!settings.input)
		die(STATUS_USAGE, "give one of a command, -p PID and -i FILE; see --help");
	if (*s->command && is_perf_file(*s->command))
		die(STATUS_USAGE, "%s is no program: to read its samples, give -i", *s->command);
	if (s->frequency && s->period)
		die(STATUS_USAGE, "give -F or -c, not both");
	if (settings.input && (settings.events || s->frequency || s->period || settings.stacks ||
			       s->unwinding || s->path))
		die(STATUS_USAGE, "-e, -F, -c, -g and -o are for recording, and -i only reads");
	if ((s->cpu != ANY_CPU && (s->pid || settings.input)) || (s->duration && !s->pid))
		die(STATUS_USAGE, "--cpu is for a command, and --duration is for -p");
	if (s->path && !strcmp(s->path, "-"))
		die(STATUS_USAGE,
		    "standard output is no ordinary file, and the samples must be read back");
	if (s->pid && !process_lives(s->pid))
		die(STATUS_UNMEASURED, "process %d is not running", s->pid);
}

static bool wants_passes(void)
{
	return settings.region || settings.slowest;
}

static const char *samples_path(void)
{
	return settings.input ?: settings.sampling.path ?: "perf.data";
}

/* Returns as run_perf() does. */
static int record(struct perf_events *events, struct buffer *notes, bool *recorded)
{
	struct sampling sampling = settings.sampling;
	enum status verdict;
	int status;

	sampling.hooking = hooking_open(*sampling.command);
	sampling.path = samples_path();
	sampling.frequency = sampling.frequency ?: DEFAULT_FREQUENCY;
	sampling.unwinding = sampling.unwinding ?: settings.stacks ? "fp" : NULL;
	sampling.needs_passes = wants_passes();
	*events = request_events(settings.events, sampling.pid ? living_thread(sampling.pid) : 0,
				 sampling.cpu, notes);
	if (settings.slowest && !events->has_pmu)
		die(STATUS_UNMEASURED,
		    "--slowest ranks passes by cycles:u, and there is no PMU to count them. "
		    "Latency will not do: a sample's own interrupt makes its pass slow");
	status = run_perf(&sampling, events, notes, recorded);
	verdict = hooking_close(sampling.hooking, *recorded);
	return status ?: (int)verdict;
}

/* Below this, the time for which an event had no counter gets a note. */
#define UNREMARKABLE_COVERAGE 0.99

/* Exits if an event lacked a counter for so long that its samples would mislead. */
static void check_coverage(const struct perf_data *data, struct buffer *notes)
{
	struct coverage coverage = coverage_of(data);

	for (unsigned int column = 0; coverage.present && column < data->column_count; column++) {
		const char *name = data->columns[column]->name;
		double share = coverage.shares[column];
		SCOPED_BUFFER(finding);

		if (isnan(share))
			buffer_add(&finding,
				   "%s may have lacked a counter, and perf's events could not be "
				   "read to tell, as when ptrace is forbidden",
				   name);
		else if (share < UNREMARKABLE_COVERAGE)
			buffer_add(&finding,
				   "%s had a counter for only %.0f%% of the program's CPU time",
				   name, floor(100 * share));
		if (is_starved(&coverage, column))
			die(STATUS_UNMEASURED,
			    "%s, so a profile would mislead. The counters go first to the "
			    "program's own session, and to other pinned events. Have the program "
			    "count fewer events, or run it with RAWPMU_BACKEND=time; or sample "
			    "fewer events, or -e cpu-clock. On a hybrid CPU, also give --cpu",
			    buffer_text(&finding));
		if (finding.length)
			buffer_add_note(notes, "%s", buffer_text(&finding));
	}
}

/* --slowest needs no --region if the capture has only one. */
static const char *only_region(const struct capture *capture)
{
	const char *name = capture->regions->first->name;

	for (size_t i = 1; i < capture->region_count; i++)
		if (!region_is_wanted(&capture->regions[i], name))
			die(STATUS_USAGE,
			    "there are several regions, such as '%s' and '%s': run `rawpmu profile "
			    "-i %s --slowest ... --region NAME`",
			    name, capture->regions[i].first->name, samples_path());
	return name;
}

static void note_backend(const struct stream *stream, bool samples_hardware, struct buffer *notes)
{
	if (samples_hardware && !strcmp(stream_value(stream, "backend"), "module"))
		buffer_add_note(notes, "the program insists on the module backend, and perf cannot "
				       "sample a CPU that it has claimed: use -e cpu-clock");
	if (!strcmp(stream_value(stream, "pmu"), "emulated"))
		buffer_add_note(notes, EMULATED_NOTE);
}

/* Joins the samples to the passes in the capture beside them. */
static void join_capture(struct join *join, const struct perf_data *data, bool samples_hardware,
			 struct buffer *notes)
{
	char *path = format_text("%s" CAPTURE_SUFFIX, data->path);
	struct rawpmu_error error;
	struct capture capture;
	int result;

	if (asked_functions.count && access(path, F_OK))
		die(STATUS_UNMEASURED, "there are no passes to go with %s", data->path);
	if (access(path, F_OK))
		die(STATUS_UNMEASURED,
		    "there are no passes to go with %s: the program made no region, or its "
		    "rawpmu_open() failed",
		    data->path);
	open_capture(&capture, (struct capture_source){ &path, .count = 1 }, settings.region);
	for (size_t i = 0; i < capture.region_count; i++)
		if (capture.regions[i].is_thinned)
			die(STATUS_UNMEASURED, "%s is thinned, and a profile needs every pass",
			    path);
	result = join_passes(join, data, &capture, settings.region ?: only_region(&capture),
			     settings.slowest, &error);
	if (result == -ETIME)
		die(STATUS_UNMEASURED, "%s. `rawpmu profile -i %s` shows the whole run", error.text,
		    data->path);
	check_reading(result, &error);
	for (size_t i = 0; i < capture.region_count; i++)
		if (region_is_wanted(&capture.regions[i], join->region))
			note_backend(capture.regions[i].first, samples_hardware, notes);
	capture_close(&capture);
	free(path);
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static void show(const struct profile *p, const char *notes)
{
	FILE *out = is_stdout(settings.folded) || is_stdout(settings.html) ? stderr : stdout;
	struct output output;

	if (settings.json)
		json_profile(out, p, notes);
	else
		print_profile(out, p, notes, settings.rows);
	if (settings.folded) {
		output = output_open(settings.folded);
		write_folded(output.out, p);
		output_close(&output);
	}
	if (settings.html) {
		output = output_open(settings.html);
		write_flames(output.out, p, notes);
		output_close(&output);
	}
}

static enum status analyse(bool samples_hardware, struct buffer *notes)
{
	struct rawpmu_error error;
	struct join join = { 0 };
	struct profile profile;
	struct input input;
	enum status status;

	input_open(&input, samples_path());
	check_coverage(&input.data, notes);
	input_complete(&input, notes);
	if (wants_passes())
		join_capture(&join, &input.data, samples_hardware, notes);
	if (tally_samples(&profile, &input.data, &join, &input.unwound, &error))
		die_of(&error);
	add_profile_notes(&profile, notes);
	if (notes->failed)
		die_of_memory();
	show(&profile, buffer_text(notes));
	status = profile_is_conclusive(&profile) ? STATUS_DONE :
		 join_has_failed(&join)		 ? STATUS_UNMEASURED :
						   STATUS_INCONCLUSIVE;
	profile_free(&profile);
	join_free(&join);
	input_close(&input);
	return status;
}

static int run(char **arguments)
{
	struct perf_events events = { 0 };
	bool recorded = true;
	SCOPED_BUFFER(notes);
	int status = 0;

	settings.sampling.command = arguments;
	check_settings();
	/* Nobody hooks one function to see the profile of all the others. */
	if (asked_functions.count == 1 && !settings.region)
		settings.region = asked_functions.options->region;
	if (!settings.input)
		status = record(&events, &notes, &recorded);
	keep_failure(status);
	if (recorded) {
		enum status verdict = analyse(events.hardware_count, &notes);

		status = status ?: (int)verdict;
	}
	perf_events_free(&events);
	return status;
}

const struct command profile_command = {
	.name = "profile",
	.summary = "where in the code the events fall",
	.usage =
		"rawpmu profile [OPTION...] [--] COMMAND...\n"
		"rawpmu profile --function NAME[@LIBRARY] [--slowest SHARE] [OPTION...] [--] COMMAND...\n"
		"rawpmu profile [OPTION...] (-p PID [-- sleep SECONDS] | -i FILE)",
	.description =
		"Where in the code the events fall: in a whole run, in a region, or in its slowest passes.",
	.options = options,
	.epilogue =
		"The status is the command's. If that was 0, it is 3 where the samples would mislead or cannot be\n"
		"joined to the passes, and 4 where nothing can be concluded.",
	.runs_program = true,
	.run = run,
};
