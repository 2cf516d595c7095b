// SPDX-License-Identifier: MIT
#include "view/findings.h"

static const char help[] =
	"Usage: rawpmu doctor [--cpu N] [--json]\n\n"
	"Says whether this host is ready to measure on a CPU, and how to fix what is not. It changes nothing.\n\n"
	"      --cpu N  the CPU (default: the last one that is allowed)\n"
	"      --json   print JSON\n\n"
	"The status is 1 if the module cannot serve that CPU. Sources of noise are only warnings.\n";

static int run(int argc, char **argv)
{
	struct json json = { .out = stdout };
	struct checks checks;
	bool as_json = start_checks(&checks, argc, argv);
	enum status status;

	check_access(&checks);
	check_noise(&checks);
	if (!as_json)
		return print_checks(&checks, NULL);
	json_object(&json, NULL);
	status = print_checks(&checks, &json);
	json_close(&json);
	return status;
}

const struct command doctor_command = { "doctor",
					"check that this host is ready, and say how to fix it",
					help, run };
