/* SPDX-License-Identifier: MIT */
/* Going away: include the modules that you use. The old option parser is declared here. */
#ifndef CLI_OS_CLI_H
#define CLI_OS_CLI_H

#include "options/options.h"
#include "os/clock.h"
#include "os/huge_pages.h"
#include "os/memory.h"
#include "os/messages.h"

#include <getopt.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

extern const char *old_help;
enum { OPTION_JSON = 256, FIRST_LONG_OPTION };
/* clang-format off */
#define COMMON_OPTIONS { "help", no_argument, NULL, 'h' }, { "json", no_argument, NULL, OPTION_JSON }
/* clang-format on */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
double seconds_option(const char *name, const char *text);
const char *take_argument(int argc, char **argv, const char *what);
void refuse_extra_arguments(int argc, char **argv);

#endif
