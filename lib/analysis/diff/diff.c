// SPDX-License-Identifier: MIT
#include "commands/diff/diff.h"
#include "os/output_file.h"
#include "common/support/array.h"
#include "common/support/text.h"

static const char help[] =
	"Usage: rawpmu diff OLD NEW [--fail-if RULE]... [--allow-few] [--clean] [--junit FILE] [--json]\n\n"
	"Compares two captures, each of several runs (rawpmu record -r 5), with 95% intervals.\n\n"
	"      --fail-if RULE  REGION[.STAGE].QUANTITY.STATISTIC > CHANGE, or <. The quantity is ns or\n"
	"                      an event; the statistic is min, max, mean or a percentile; the change is\n"
	"                      in % or in the quantity's own unit. For one: 'book.ns.p99.9 > +10%'\n"
	"      --allow-few     judge even with under 3 runs a side, or few passes\n"
	"      --clean         leave out the disturbed passes\n"
	"      --junit FILE    write the rules' results as JUnit XML\n"
	"      --json          print JSON\n\n"
	"Status: 0 every rule holds; 1 a change is past its limit, and surely not zero; 3 something\n"
	"could not be measured; 4 there are too few passes or runs, or an interval straddles its limit.\n";

struct diff {
	struct capture captures[SIDES];
	struct comparison *comparisons;
	size_t count;
	bool clean, allow_few;
	char notes[4096];
};

static bool is_median_time(const struct statistic *statistic)
{
	return !statistic->row && !statistic->column && statistic->percentile == PERCENTILE(50);
}

static void add_overview_row(struct diff *d, const struct captured_region *region,
			     struct statistic statistic)
{
	struct comparison c = { .regions = { region }, .statistics = { statistic } };

	find_counterpart(&c, &d->captures[NEW]);
	/* The first row says what is missing, and a warning covers a changed event. */
	if (c.reason && !is_median_time(&statistic))
		free(c.reason);
	else
		push(d->comparisons, d->count, c);
}

static void add_overview(struct diff *d, const struct captured_region *region)
{
	static const percentile_t percentiles[] = { PERCENTILE(50), PERCENTILE(99),
						    PERCENTILE(99.9) };

	for (unsigned int row = 0; row < region->rows; row++)
		for (size_t p = 0; p < ARRAY_SIZE(percentiles); p++)
			add_overview_row(d, region, (struct statistic){ row, 0, percentiles[p] });
	for (unsigned int column = 1; region->first->layout.counters && column < region->columns;
	     column++)
		add_overview_row(d, region, (struct statistic){ 0, column, PERCENTILE(50) });
}

static void estimate_region(struct diff *d, int side, const struct captured_region *region)
{
	struct selection selection = select_all(&d->captures[side], region);
	struct statistic *statistics = allocate(d->count, sizeof(*statistics));
	struct estimate *estimates = allocate(d->count, sizeof(*estimates));
	struct rawpmu_error error;
	size_t count = 0;

	for (size_t i = 0; i < d->count; i++)
		if (d->comparisons[i].regions[side] == region && !d->comparisons[i].reason)
			statistics[count++] = d->comparisons[i].statistics[side];
	selection.clean = d->clean;
	check_reading(count &&
			      estimate_statistics(&selection, statistics, count, estimates, &error),
		      &error);
	for (size_t i = d->count; i--;)
		if (d->comparisons[i].regions[side] == region && !d->comparisons[i].reason)
			d->comparisons[i].estimates[side] = estimates[--count];
	free(statistics);
	free(estimates);
}

static void decide(const struct diff *d, struct comparison *c)
{
	const struct estimate *old = &c->estimates[OLD], *new = &c->estimates[NEW];
	const char *few = d->allow_few ? NULL : too_few(old, new);

	c->outcome = judge(old, new, &c->limit, d->allow_few);
	if (!c->rule && c->outcome != OUTCOME_UNMEASURED)
		c->outcome = few ? OUTCOME_INCONCLUSIVE : OUTCOME_PASSED;
	if (c->outcome == OUTCOME_UNMEASURED && !c->reason)
		c->reason = format_text("%s has no value of %s in any pass",
					d->captures[old->runs ? NEW : OLD].path,
					column_title(c->regions[OLD], c->statistics[OLD].column));
	else if (c->outcome == OUTCOME_INCONCLUSIVE)
		c->reason = few ? format_text("%s; or pass --allow-few", few) :
				  format_text("the interval straddles the limit: record more runs");
}

static struct long_text events_of(const struct captured_region *region)
{
	struct long_text names = { "" };

	for (unsigned int column = 1; column < region->columns; column++)
		append(names.text, sizeof(names.text), "%s%s", column > 1 ? "," : "",
		       column_title(region, column));
	return names;
}

static void warn_if_different(struct diff *d, const char *what, const char *old, const char *new)
{
	if (!same_name(old, new))
		add_note(d, "the captures differ in %s: %s, and then %s", what, *old ? old : "none",
			 *new ? new : "none");
}

/* Every stream, since one run may have fallen back to another backend. */
static void compare_streams(struct diff *d, const struct stream *base, int side,
			    const struct captured_region *region)
{
	static const char *const keys[][2] = { { "cpu.brand", "CPU" },
					       { "cpu.model", "CPU model" },
					       { "cpu.core_type", "core type" },
					       { "microcode", "microcode" },
					       { "backend", "backend" },
					       { "fence", "fencing" },
					       { "pmu", "PMU" },
					       { "mark_counters", "counters at marks" } };
	const struct capture *capture = &d->captures[side];

	for (size_t s = 0; s < capture->stream_count; s++) {
		const struct stream *stream = capture->streams[s];

		if (&capture->regions[stream->region] != region)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			warn_if_different(d, keys[i][1], stream_value(base, keys[i][0]),
					  stream_value(stream, keys[i][0]));
		if (stream->cpu.emulated)
			add_note(d, EMULATED_NOTE);
	}
}

static void compare_conditions(struct diff *d, const struct captured_region *old,
			       const struct captured_region *new)
{
	compare_streams(d, old->first, OLD, old);
	compare_streams(d, old->first, NEW, new);
	warn_if_different(d, "events", events_of(old).text, events_of(new).text);
	if (old->dropped || new->dropped)
		add_note(d, "passes were dropped, and those may not be like the rest");
}

/* With rules, they alone decide. Without, the median time of each region does. */
static enum outcome compare(struct diff *d, bool has_rules)
{
	enum outcome overall = OUTCOME_PASSED;

	for (int side = OLD; side < SIDES; side++)
		for (size_t i = 0; i < d->captures[side].region_count; i++)
			estimate_region(d, side, &d->captures[side].regions[i]);
	for (struct comparison *c = d->comparisons; c < d->comparisons + d->count; c++) {
		bool leads_region = !c->rule && is_median_time(&c->statistics[OLD]);

		decide(d, c);
		if (leads_region && c->regions[NEW])
			compare_conditions(d, c->regions[OLD], c->regions[NEW]);
		if (has_rules ? !!c->rule : leads_region)
			overall = MAX(overall, c->outcome);
	}
	return overall;
}

static void save_junit(const char *path, const struct comparison *comparisons, size_t count)
{
	struct output output = output_open(path);

	write_junit(output.out, comparisons, count);
	output_close(&output);
}

/* So that a CI system never shows the last run's results for one that could not start. */
static void save_failed_junit(const char *path)
{
	save_junit(path,
		   &(struct comparison){
			   "reading the captures", .outcome = OUTCOME_UNMEASURED,
			   .reason = "a capture is empty, missing or damaged; see the log" },
		   1);
}

static int run(int argc, char **argv)
{
	enum { OPTION_FAIL_IF = FIRST_LONG_OPTION, OPTION_ALLOW_FEW, OPTION_CLEAN, OPTION_JUNIT };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
		{ "allow-few", no_argument, NULL, OPTION_ALLOW_FEW },
		{ "clean", no_argument, NULL, OPTION_CLEAN },
		{ "junit", required_argument, NULL, OPTION_JUNIT },
		{ 0 },
	};
	static const enum status statuses[] = { STATUS_DONE, STATUS_INCONCLUSIVE, STATUS_UNMEASURED,
						STATUS_FAILED };
	static struct comparison gates[MOST_GATES];
	const char *junit = NULL, *paths[SIDES];
	struct diff d = { 0 };
	size_t gate_count = 0;
	enum outcome overall;
	bool json = false;

	for (int option; (option = next_option(argc, argv, "", options)) >= 0;) {
		if (option == OPTION_FAIL_IF && gate_count == MOST_GATES)
			die(STATUS_USAGE, "too many rules: the limit is %d", MOST_GATES);
		if (option == OPTION_FAIL_IF)
			gates[gate_count++] = gate_parse(optarg);
		junit = option == OPTION_JUNIT ? optarg : junit;
		d.allow_few |= option == OPTION_ALLOW_FEW;
		d.clean |= option == OPTION_CLEAN;
		json |= option == OPTION_JSON;
	}
	paths[OLD] = take_argument(argc, argv, "the old capture");
	paths[NEW] = take_argument(argc, argv, "the new capture");
	refuse_extra_arguments(argc, argv);
	if (junit && strcmp(junit, "-") != 0)
		save_failed_junit(junit);
	for (int side = OLD; side < SIDES; side++)
		open_capture(&d.captures[side], paths[side], NULL);

	for (size_t i = 0; i < d.captures[OLD].region_count; i++)
		add_overview(&d, &d.captures[OLD].regions[i]);
	for (size_t i = 0; i < gate_count; i++) {
		gate_resolve(&gates[i], d.captures);
		push(d.comparisons, d.count, gates[i]);
	}
	overall = compare(&d, gate_count);
	print_lines(stderr, "rawpmu diff: warning: ", d.notes);
	if (json)
		json_comparisons(d.comparisons, d.count, d.notes, overall);
	else
		print_comparisons(d.comparisons, d.count);
	if (junit)
		save_junit(junit, d.comparisons + (gate_count ? d.count - gate_count : 0),
			   gate_count ? gate_count : d.count);

	for (size_t i = 0; i < d.count; i++) {
		free(d.comparisons[i].subject);
		free(d.comparisons[i].reason);
	}
	free(d.comparisons);
	for (int side = OLD; side < SIDES; side++)
		capture_close(&d.captures[side]);
	return statuses[overall];
}

const struct command diff_command = { "diff", "compare two builds, and gate CI on the result", help,
				      run };
