// SPDX-License-Identifier: MIT
#include "commands/stat/options.h"
#include "commands/stat/refer.h"
#include "common/events/event.h"
#include "common/support/text.h"
#include "options/options.h"
#include "os/memory.h"
#include "os/messages.h"

enum { DEEPEST_TOPDOWN = 3, MOST_RUNS = 100000 };

struct stat_request stat_request = { .pin = ANY_CPU };
static struct stat_request *const request = &stat_request;

/* perf gives the names of -G to the events before it, one each, or a lone name to them all. */
static struct {
	size_t names, events;
	bool has_list;
} cgroup_option;
static bool no_merge;

static void take_nothing(const char *value)
{
	(void)value;
}

static void take_detail(const char *value)
{
	(void)value;
	request->detail++;
}

static void take_topdown(const char *value)
{
	(void)value;
	request->topdown_level = MAX(request->topdown_level, 1);
}

static void take_level(const char *value)
{
	uint64_t level = number_option("--td-level", value, 0, INT32_MAX);

	if (level > DEEPEST_TOPDOWN)
		refer_to_perf("top-down levels go from 1 to %d", DEEPEST_TOPDOWN);
	request->topdown_level = (int)level ?: DEEPEST_TOPDOWN;
}

static void take_modes(const struct command_option *option, const char *value)
{
	(void)value;
	if (request->modes && request->modes != option->to.choice)
		die(STATUS_USAGE, "choose one of --all-user and --all-kernel");
	request->modes = option->to.choice;
}

static void take_tasks(const struct command_option *option, const char *value)
{
	SCOPED_TEXT(list, format_text("%s", value));
	bool of_threads = option->letter == 't';
	char *rest;

	if (request->task_count && request->of_threads != of_threads)
		refer_to_perf("choose one of -p and -t, since perf would ignore -t");
	request->of_threads = of_threads;
	request->task_count = 0;
	for (char *id = strtok_r(list, ", \n", &rest); id; id = strtok_r(NULL, ", \n", &rest))
		push(request->tasks, request->task_count,
		     (pid_t)number_option(of_threads ? "-t" : "-p", id, 1, INT32_MAX));
	if (!request->task_count)
		die(STATUS_USAGE, "-%c takes a list of IDs, not '%s'", option->letter, value);
}

static void take_all_cpus(const char *value)
{
	(void)value;
	if (!request->of_cpus)
		request->cpus = online_cpus();
	request->of_cpus = true;
}

static void take_cpus(const char *value)
{
	if (same_name(value, "all"))
		request->cpus = online_cpus();
	else if (!mask_parse(value, &request->cpus) ||
		 !CPU_COUNT_S(sizeof(request->cpus), request->cpus.sets))
		die(STATUS_USAGE, "-C takes a list of CPUs such as 2-3,6, not '%s'", value);
	request->of_cpus = true;
}

/* Returns how many names @list has. An empty one stands for no cgroup. */
static size_t add_cgroups(const char *list)
{
	size_t count = 0;

	do {
		size_t length = strcspn(list, ",");
		char *name = format_text("%.*s", (int)length, list);
		bool known = false;

		if (!length)
			refer_to_perf("all the events are counted in the same cgroups");
		for (size_t i = 0; i < request->cgroup_count; i++)
			known |= !strcmp(request->cgroups[i], name);
		if (known)
			free(name);
		else
			push(request->cgroups, request->cgroup_count, name);
		count++;
		list += length;
	} while (*list++);
	return count;
}

static void take_each_cgroup(const char *value)
{
	add_cgroups(value);
}

/* The commas between a pair of slashes divide the terms of one event. */
static size_t events_named(void)
{
	bool in_terms = false;
	size_t count = !!request->events;

	for (const char *at = request->events; at && *at; at++) {
		in_terms ^= *at == '/';
		count += !in_terms && (*at == ',' || *at == ' ');
	}
	return count;
}

static void take_cgroup(const char *value)
{
	size_t names = add_cgroups(value);

	cgroup_option.events = events_named();
	cgroup_option.names += names;
	cgroup_option.has_list |= names > 1;
}

static void check_cgroup_option(void)
{
	size_t events = events_named();

	if (cgroup_option.names &&
	    (request->cgroup_count > 1 || (cgroup_option.events && cgroup_option.events < events) ||
	     (cgroup_option.has_list && cgroup_option.names < events)))
		refer_to_perf("all the events are counted in the same cgroups");
}

static void take_grouping(const struct command_option *option, const char *value)
{
	request->grouping = option->to.choice;
	if (value && (lower(*value) != 'l' || value[1] < '1' || value[1] > '9' || value[2]))
		die(STATUS_USAGE, "--per-cache takes a level such as L2, not '%s'", value);
	request->cache_level = value ? value[1] - '0' : 0;
}

static void take_repeats(const char *value)
{
	request->runs = number_option("-r", value, 0, MOST_RUNS);
	request->forever = !request->runs;
}

static void take_delay(const char *value)
{
	request->delay_ms = !strcmp(value, "-1") ? UNTIL_ENABLED :
						   (int)number_option("-D", value, 0, INT32_MAX);
}

static void take_separator(const char *value)
{
	if (!*value)
		refer_to_perf("-x needs a separator that is not empty");
	request->separator = strcmp(value, "\\t") ? value : "\t";
}

static void take_big_numbers(const char *value)
{
	(void)value;
	request->plain_numbers = false;
}

static void refuse(const struct command_option *option, const char *value)
{
	(void)value;
	refer_to_perf("--%s is refused: %s", option->name, option->help);
}

#define OPT_GROUPING(letter, name, value_name, grouping, help) \
	OPT_ROW(letter, name, value_name, help, .take = take_grouping, .to.choice = (grouping))
#define OPT_MODES(name, modes, help) \
	OPT_ROW(0, name, NULL, help, .take = take_modes, .to.choice = (modes))
#define OPT_COUNT(letter, name, value_name, field, help) \
	OPT_NUMBER(letter, name, value_name, &stat_request.field, 0, INT32_MAX, help)
#define OPT_IGNORED(name) OPT_CALL(0, name, NULL, take_nothing, NULL)
#define OPT_REFUSED(letter, name, value_name, reason) \
	OPT_ROW(letter, name, value_name, reason, .take = refuse)

const struct command_option stat_options[] = {
	OPT_EVENTS(&stat_request.events,
		   "events; with no suffix, in user and kernel mode if that is allowed"),
	OPT_METRICS(&stat_request.metrics, "metrics and groups"),
	OPT_CALL('d', "detailed", NULL, take_detail,
		 "add cache events; twice or three times, instruction and TLB events too"),
	OPT_CALL(0, "topdown", NULL, take_topdown, "top-down analysis"),
	OPT_CALL('l', "td-level", "LEVEL", take_level, "its depth, from 1 to 3"),
	OPT_FLAG('n', "null", &stat_request.no_defaults,
		 "no default events: only time the command"),
	OPT_MODES("all-user", MODE_USER, "count user mode alone; also --all-kernel"),
	OPT_MODES("all-kernel", MODE_KERNEL, NULL),

	OPT_ROW('p', "pid", "LIST", "running processes, with their threads and new children",
		.take = take_tasks),
	OPT_ROW('t', "tid", "LIST", "running threads", .take = take_tasks),
	OPT_FLAG('i', "no-inherit", &stat_request.no_inherit, "leave out new threads and children"),
	OPT_CALL('a', "all-cpus", NULL, take_all_cpus, "every CPU"),
	OPT_CALL('C', "cpu", "LIST", take_cpus, "these CPUs, such as 2-3,6"),
	OPT_NUMBER(0, "pin", "N", &stat_request.pin, 0, MAX_CPUS - 1,
		   "run the command on CPU N, and count that CPU"),
	OPT_CALL('G', "cgroup", "NAME", take_cgroup,
		 "on CPUs, only this cgroup; --for-each-cgroup takes a list"),
	OPT_CALL(0, "for-each-cgroup", "LIST", take_each_cgroup, NULL),
	OPT_GROUPING('A', "no-aggr", NULL, BY_CPU,
		     "a line for each CPU; also --per-core, --per-cluster, --per-die,\n"
		     "--per-socket, --per-node and --per-cache[=L2]"),
	OPT_GROUPING(0, "per-core", NULL, BY_CORE, NULL),
	OPT_GROUPING(0, "per-cluster", NULL, BY_CLUSTER, NULL),
	OPT_GROUPING(0, "per-die", NULL, BY_DIE, NULL),
	OPT_GROUPING(0, "per-socket", NULL, BY_SOCKET, NULL),
	OPT_GROUPING(0, "per-node", NULL, BY_NODE, NULL),
	OPT_GROUPING(0, "per-cache", "[=LEVEL]", BY_CACHE, NULL),
	OPT_GROUPING(0, "per-thread", NULL, BY_THREAD, "with -p or -t, a line for each thread"),

	OPT_FLAG(0, "exact", &stat_request.exact,
		 "rerun the command until every event has had a counter throughout"),
	OPT_FLAG(0, "no-scale", &stat_request.unscaled, "do not scale multiplexed counts up"),
	OPT_CALL('r', "repeat", "RUNS", take_repeats,
		 "the mean of so many runs, and its standard error; 0 repeats for ever"),
	OPT_FLAG(0, "table", &stat_request.list_runs, "with -r, list the time of each run"),
	OPT_FLAG(0, "compare", &stat_request.compare,
		 "alternate two command lines (default: 5 runs each)"),
	OPT_TEXT(0, "pre", "LINE", &stat_request.pre,
		 "a shell command to run before each run; --post runs one after it"),
	OPT_TEXT(0, "post", "LINE", &stat_request.post, NULL),
	OPT_FLAG('S', "sync", &stat_request.sync, "call sync() before each run"),
	OPT_CALL('D', "delay", "MS", take_delay, "start counting late; -1 waits for --control"),
	OPT_TEXT(0, "control", "SPEC", &stat_request.control,
		 "obey 'enable' and 'disable' from fifo:PATH[,ACK] or fd:N[,ACK]"),
	OPT_COUNT(0, "timeout", "MS", timeout_ms, "stop counting, and end the command"),
	OPT_COUNT('I', "interval-print", "MS", interval_ms,
		  "print the counts of each interval; also --interval-count N,\n"
		  "--interval-clear, and --summary to end with the totals"),
	OPT_COUNT(0, "interval-count", "N", interval_count, NULL),
	OPT_FLAG(0, "interval-clear", &stat_request.clear_screen, NULL),
	OPT_FLAG(0, "summary", &stat_request.summary, NULL),

	OPT_CALL('x', "field-separator", "SEP", take_separator, "print perf's fields"),
	OPT_FLAG('j', "json-output", &stat_request.perf_json, "print perf's lines of JSON"),
	OPT_FLAG(0, "json", &stat_request.json,
		 "print rawpmu's JSON; with -I, a line for each interval"),
	OPT_FLAG(0, "metric-only", &stat_request.metric_only, "print the metrics and no counts"),
	OPT_FLAG(0, "no-big-num", &stat_request.plain_numbers, "no commas between thousands"),
	OPT_TEXT('o', "output", "FILE", &stat_request.output,
		 "write the report there; also --append, and --log-fd N"),
	OPT_FLAG(0, "append", &stat_request.append, NULL),
	OPT_COUNT(0, "log-fd", "N", log_fd, NULL),
	OPT_FLAG('v', "verbose", &stat_request.verbose,
		 "also print each counter's raw count and times"),
	OPT_FLAG('q', "quiet", &stat_request.quiet, "print no report"),
	OPT_END,
};

/* The rest of perf's options, from version 6.1 on. docs/stat.md lists them. */
static const struct command_option unlisted[] = {
	OPT_ROW(0, "pfm-events", "LIST", NULL, .take = take_list, .to.list = &stat_request.events),
	OPT_CALL('B', "big-num", NULL, take_big_numbers, NULL),
	OPT_FLAG(0, "hide-zero-events", &stat_request.hide_zeros, NULL),
	OPT_FLAG(0, "hybrid-merge", &stat_request.merge_hybrid, NULL),
	OPT_FLAG(0, "no-csv-summary", &stat_request.unmarked_summary, NULL),
	OPT_FLAG(0, "no-merge", &no_merge, NULL),

	OPT_IGNORED("no-affinity"),
	OPT_IGNORED("metric-no-group"),
	OPT_IGNORED("metric-no-merge"),
	OPT_IGNORED("metric-no-threshold"),
	OPT_IGNORED("percore-show-thread"),

	OPT_REFUSED('b', "bpf-prog", "ID", "rawpmu loads no BPF program"),
	OPT_REFUSED(0, "bpf-counters", NULL, "rawpmu loads no BPF program"),
	OPT_REFUSED(0, "bpf-attr-map", "PATH", "rawpmu loads no BPF program"),
	OPT_REFUSED(0, "cputype", "TYPE", "a type of core is chosen with -C or --pin"),
	OPT_REFUSED(0, "pmu-filter", "PMU", "a PMU is chosen in the event's name"),
	OPT_REFUSED(0, "filter", "FILTER", "events are counted unfiltered"),
	OPT_REFUSED('g', "group", NULL, "a group is written in braces, as perf now has it too"),
	OPT_REFUSED(0, "iostat", "[=PORTS]", "rawpmu does not map PCIe ports to their counters"),
	OPT_REFUSED(0, "smi-cost", NULL, "it changes a setting of the kernel"),
	OPT_REFUSED('T', "transaction", NULL, "rawpmu has no metrics of transactional memory"),
	OPT_REFUSED(0, "record-tpebs", NULL, "stat takes no samples"),
	OPT_REFUSED(0, "tpebs-mode", "MODE", "stat takes no samples"),
	OPT_END,
};

char **read_stat_options(const struct command *command, char **words)
{
	struct typed_line line = parse_as_perf(command, unlisted, words);

	remember_command_line(&line);
	if (line.has_subcommand)
		refer_to_perf("stat neither writes nor reads perf.data");
	for_each_item(typed, line.options, line.count)
		typed->option->take(typed->option, typed->value);
	free(line.options);
	check_cgroup_option();
	/* Only CPUs have counts that could be kept apart. */
	if (no_merge && !request->grouping && request->of_cpus && !request->task_count)
		request->grouping = BY_CPU;
	return line.arguments;
}
