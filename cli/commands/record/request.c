// SPDX-License-Identifier: MIT
#include "commands/record/request.h"
#include "common/support/time_unit.h"
#include "os/cpu_mask.h"
#include "os/memory.h"
#include "os/messages.h"

#include <math.h>

#define LEAST_FILE_SECONDS 0.01
enum { LEAST_FILE_BYTES = 4096 };

/* As in perf, M is a size and m is minutes. Every size is a power of 1024. */
static double bytes_in(const char *unit)
{
	static const char prefixes[] = "kmgt";
	const char *prefix = *unit ? strchr(prefixes, lower(*unit)) : NULL;

	if (same_name(unit, "b"))
		return 1;
	if (!prefix || !strcmp(unit, "m") || (unit[1] && !is_listed("b,ib", ',', unit + 1)))
		return 0;
	return pow(1024, (double)(prefix - prefixes + 1));
}

void parse_rotation(const char *text, struct rotation *rotation)
{
	SCOPED_TEXT(copy, format_text("%s", text));
	const char *bare = trim(copy), *unit;
	double number = parse_double(bare, &unit), bytes = number * bytes_in(skip_space(unit)), ns;

	if (bytes >= LEAST_FILE_BYTES && bytes < 1e18)
		rotation->bytes = (uint64_t)bytes;
	else if (!bytes && parse_duration(bare, 0, &ns) && ns >= LEAST_FILE_SECONDS * 1e9)
		rotation->seconds = ns / 1e9;
	else
		die(STATUS_USAGE,
		    "--rotate takes a size from 4KiB up, such as 256MiB, or a time from 10ms up, "
		    "such as 15min, not '%s'",
		    text);
}

void check_request(const struct record_request *r, bool has_command)
{
	bool for_command = r->cpu != ANY_CPU || r->pins.length || r->runs > 1 || r->ring_mib ||
			   r->counters_per_pass;
	bool rotates = r->rotation.bytes || r->rotation.seconds;

	if (has_command + !!r->pid + r->all != 1)
		die(STATUS_USAGE, "give either a command or -p PID or --all; see --help");
	if (has_command ? r->duration > 0 || r->snapshot : for_command)
		die(STATUS_USAGE,
		    "--cpu, -r, --ring and --counters-per-pass are for a command, and --duration "
		    "and --snapshot are for -p and --all");
	if (r->survey && (r->events || r->counters_per_pass))
		die(STATUS_USAGE,
		    "--survey chooses the events and reads each set whole, so it goes "
		    "with neither -e nor --counters-per-pass");
	if ((r->all || r->snapshot) && (r->events || r->survey))
		die(STATUS_USAGE,
		    "--%s leaves programs' events as they are: change them with `rawpmu ctl -e`",
		    r->snapshot ? "snapshot" : "all");
	if (r->snapshot && (r->duration || rotates))
		die(STATUS_USAGE,
		    "--snapshot ends at once, so it goes with neither --duration nor --rotate");
	if (r->context && !r->slower_than_ns)
		die(STATUS_USAGE,
		    "--context needs --slower-than, since otherwise every pass is kept");
	if ((rotates || r->rotation.keep) && (!r->path || !strcmp(r->path, "-")))
		die(STATUS_USAGE,
		    "--rotate and --keep need a folder for the files: name it with -o");
	if (r->path && !strcmp(r->path, "-") && r->json)
		die(STATUS_USAGE, "-o - and --json would both write to standard output");
}
