/* SPDX-License-Identifier: MIT */
/* The list of checks that doctor and selftest print. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "os/host.h"

enum grade { GOOD, UNKNOWN, WARNING, BAD };

struct checks {
	struct cpu cpu;
	struct check {
		const char *name;
		enum grade grade;
		char *text, *fix;
	} *list;
	size_t count;
};

void found(struct checks *checks, const char *name, enum grade grade, const char *format, ...)
	PRINTF(4);
/* For the last finding. */
void fix(struct checks *checks, const char *format, ...) PRINTF(2);
/* Parses --cpu and --json, and describes that CPU. */
bool start_checks(struct checks *checks, int argc, char **argv);
/* With @json, adds the CPU and "checks" to the open object. Frees them, and returns the status. */
enum status print_checks(struct checks *checks, struct json *json);

/* doctor/access.c and doctor/noise.c */
void check_access(struct checks *checks);
void check_noise(struct checks *checks);

#endif
