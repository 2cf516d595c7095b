// SPDX-License-Identifier: MIT
#include "commands/profile/profile.h"
#include "os/child.h"
#include "os/host.h"
#include "os/output_file.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
	"Usage: rawpmu profile [OPTION...] [--] COMMAND...\n"
	"       rawpmu profile [OPTION...] (-p PID | -i FILE)\n\n"
	"Where in the code the events fall: in a whole run, in a region, or in its slowest passes.\n\n"
	"  -e, --event LIST     up to 8 events (default: cycles); :p insists on precise samples\n"
	"  -F, --freq HZ        samples a second, of each event (default: 4000)\n"
	"  -c, --count PERIOD   or a sample for every so many events\n"
	"  -g, --call-graph     record stacks, by frame pointers\n"
	"      --cpu N          pin the command to this CPU\n"
	"  -p, --pid PID        a running process, until it ends or this is interrupted\n"
	"      --duration TIME  with -p, stop after this long\n"
	"  -o, --output FILE    perf's samples (default: perf.data); passes go to FILE.rawpmu\n"
	"  -i, --input FILE     look again at an earlier profile\n"
	"      --region NAME    only the samples inside this region's passes\n"
	"      --slowest SHARE  only those in its slowest passes, such as 1%, beside the others\n"
	"      --rows N         in each table (default: 15)\n"
	"      --folded FILE    write folded stacks\n"
	"      --html FILE      write flame graphs\n"
	"      --json           print JSON\n\n"
	"The status is the command's. If that was 0, it is 4 where nothing can be concluded.\n";

struct views {
	const char *input, *folded, *html;
	size_t rows;
	bool json;
};

static double share_option(const char *text)
{
	const char *unit;
	double percent = parse_double(text, &unit);

	if (strcmp(skip_space(unit), "%") != 0 || !(percent > 0 && percent <= 50))
		die(STATUS_USAGE,
		    "--slowest takes a share of up to 50%%, such as 1%% or 0.1%%, not '%s'", text);
	return percent / 100;
}

static void check_options(struct profile *p, const struct views *views)
{
	if (!!*p->command + !!p->pid + !!views->input != 1)
		die(STATUS_USAGE, "give one of a command, -p PID and -i FILE; see --help");
	if (p->frequency && p->period)
		die(STATUS_USAGE, "give -F or -c, not both");
	if (views->input && (p->events || p->frequency || p->period || p->stacks || p->path))
		die(STATUS_USAGE, "-e, -F, -c, -g and -o are for recording, and -i only reads");
	if ((p->cpu != ANY_CPU && !*p->command) || (p->duration && !p->pid))
		die(STATUS_USAGE, "--cpu is for a command, and --duration is for -p");
	if (p->pid && !process_lives(p->pid))
		die(STATUS_UNMEASURED, "process %d is not running", p->pid);
	p->path = views->input ? views->input : p->path ? p->path : "perf.data";
	p->frequency = p->frequency ? p->frequency : 4000;
}

static void parse_options(int argc, char **argv, struct profile *p, struct views *views)
{
	enum { CPU = FIRST_LONG_OPTION, DURATION, REGION, SLOWEST, ROWS, FOLDED, HTML };
	static const struct option options[] = {
		COMMON_OPTIONS,
		{ "event", required_argument, NULL, 'e' },
		{ "freq", required_argument, NULL, 'F' },
		{ "count", required_argument, NULL, 'c' },
		{ "call-graph", no_argument, NULL, 'g' },
		{ "cpu", required_argument, NULL, CPU },
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, DURATION },
		{ "output", required_argument, NULL, 'o' },
		{ "input", required_argument, NULL, 'i' },
		{ "region", required_argument, NULL, REGION },
		{ "slowest", required_argument, NULL, SLOWEST },
		{ "rows", required_argument, NULL, ROWS },
		{ "folded", required_argument, NULL, FOLDED },
		{ "html", required_argument, NULL, HTML },
		{ 0 },
	};

	for (int option; (option = next_option(argc, argv, "+e:F:c:gp:o:i:", options)) >= 0;) {
		if (option == 'e')
			add_to_list(&p->events, optarg);
		else if (option == 'F')
			p->frequency = number_option("-F", optarg, 1, 1000000);
		else if (option == 'c')
			p->period = number_option("-c", optarg, 1, INT32_MAX);
		else if (option == CPU)
			p->cpu = (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1);
		else if (option == 'p')
			p->pid = (pid_t)number_option("-p", optarg, 1, INT32_MAX);
		else if (option == DURATION)
			p->duration = seconds_option("--duration", optarg);
		else if (option == 'o')
			p->path = optarg;
		else if (option == 'i')
			views->input = optarg;
		else if (option == REGION)
			p->region = optarg;
		else if (option == SLOWEST)
			p->slowest = share_option(optarg);
		else if (option == ROWS)
			views->rows = number_option("--rows", optarg, 1, 100000);
		else if (option == FOLDED)
			views->folded = optarg;
		else if (option == HTML)
			views->html = optarg;
		p->stacks |= option == 'g';
		views->json |= option == OPTION_JSON;
	}
	p->command = argv + optind;
	check_options(p, views);
}

static void read_samples(struct perf_data *data, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct rawpmu_error error;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		die(STATUS_USAGE, "cannot open %s: %s", path, errno_text(errno));
	*data = (struct perf_data){ .path = path, .modified = status.st_mtime };
	if (S_ISREG(status.st_mode) && status.st_size) {
		data->size = status.st_size;
		data->bytes = mmap(NULL, data->size, PROT_READ, MAP_PRIVATE, fd, 0);
	}
	if (data->bytes == MAP_FAILED)
		die(STATUS_UNMEASURED, "cannot read %s: %s", path, errno_text(errno));
	close(fd);
	if (perf_data_parse(data, &error))
		die(STATUS_USAGE, "%s", error.text);
}

static bool is_stdout(const char *path)
{
	return path && !strcmp(path, "-");
}

static void write_view(const struct profile *p, const char *path,
		       void (*write)(FILE *out, const struct profile *p))
{
	struct output output;

	if (!path)
		return;
	output = output_open(path);
	write(output.out, p);
	output_close(&output);
}

static void show(const struct profile *p, const struct views *views)
{
	FILE *out = is_stdout(views->folded) || is_stdout(views->html) ? stderr : stdout;

	if (views->json)
		json_profile(out, p);
	else
		print_profile(out, p, views->rows);
	write_view(p, views->folded, write_folded);
	write_view(p, views->html, write_flames);
}

static void free_profile(struct profile *p)
{
	if (p->sets)
		capture_close(&p->capture);
	for (unsigned int i = 0; i < p->perf_event_count; i++)
		free(p->perf_events[i]);
	places_free(&p->places);
	perf_data_free(&p->data);
	numbering_free(&p->frames);
	free(p->by_function.amounts);
	free(p->by_line.amounts);
	free(p->by_frame.amounts);
	free(p->sets);
	free(p->events);
}

static int run(int argc, char **argv)
{
	static struct profile p = { .cpu = ANY_CPU };
	struct views views = { .rows = 15 };
	bool recorded = true;
	int status = 0;

	parse_options(argc, argv, &p, &views);
	if (!views.input) {
		request_events(&p);
		if (p.slowest && !p.has_pmu)
			die(STATUS_UNMEASURED,
			    "--slowest ranks passes by cycles:u, and there is no PMU to count them. "
			    "Latency will not do: a sample's own interrupt makes its pass slow");
		status = run_perf(&p, &recorded);
	}
	if (!recorded)
		return status;
	keep_failure(status);
	read_samples(&p.data, p.path);
	if (p.region || p.slowest)
		join_passes(&p);
	tally_samples(&p);
	judge_profile(&p);
	show(&p, &views);
	free_profile(&p);
	return status ? status : p.inconclusive ? STATUS_INCONCLUSIVE : STATUS_DONE;
}

const struct command profile_command = { "profile", "where in the code the events fall", help,
					 run };
