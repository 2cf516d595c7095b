/* SPDX-License-Identifier: MIT */
/* The list of checks that doctor and selftest print. */
#ifndef CLI_VIEW_FINDINGS_H
#define CLI_VIEW_FINDINGS_H

#include "common/cpu/cpu.h"
#include "os/messages.h"
#include "view/json.h"

enum grade { GOOD, UNKNOWN, WARNING, BAD };

struct checks {
	struct cpu cpu; /* the one that is checked */
	struct check {
		char *name;
		enum grade grade;
		char *text;
		char *fix; /* what the user can do about it, or NULL */
	} *list;
	size_t count;
};

/* An empty list for CPU @number, or the last allowed one for ANY_CPU. Exits on a bad number. */
struct checks checks_for_cpu(int number);
void add_check(struct checks *checks, const char *name, enum grade grade, const char *format, ...)
	PRINTF(4);
/* Says how to fix the check that was added last. Does nothing if its grade is GOOD. */
void suggest_fix(struct checks *checks, const char *format, ...) PRINTF(2);
/*
 * Prints the checks as text or, with @json, adds them and the CPU to its open object. Frees them,
 * and returns STATUS_FAILED if any is BAD.
 */
enum status print_checks(struct checks *checks, struct json *json);

#endif
