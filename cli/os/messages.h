/* SPDX-License-Identifier: MIT */
/* Warnings, fatal errors and exit statuses. A message is one printable line on stderr. */
#ifndef CLI_OS_MESSAGES_H
#define CLI_OS_MESSAGES_H

#include "common/support/base.h"

enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_UNMEASURED, STATUS_INCONCLUSIVE };

/* Later messages start with "rawpmu NAME: ". */
void set_command_name(const char *name);

void warn(const char *format, ...) PRINTF(1);
void die(enum status status, const char *format, ...) PRINTF(2) __attribute__((noreturn));
/* Prints the error, and exits with status_of() it. */
void die_of(const struct rawpmu_error *error) __attribute__((noreturn));
/* Whether the error's code means bad input, or a failure to measure. */
enum status status_of(const struct rawpmu_error *error);
/* Makes die() exit with @status unless it is 0, so that a failure of the user's program shows. */
void keep_failure(int status);

#endif
