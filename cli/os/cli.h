/* SPDX-License-Identifier: MIT */
/* What the subcommands share. None calls setlocale(), so output is the same under every locale. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "common/support/array.h"
#include "common/support/base.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_UNMEASURED, STATUS_INCONCLUSIVE };

struct command {
	const char *name, *summary, *help;
	int (*run)(int argc, char **argv);
};

extern const struct command list_command, plan_command, record_command, top_command, ctl_command,
	report_command, explain_command, diff_command, export_command, stat_command, bench_command,
	doctor_command, selftest_command, profile_command;
extern const struct command *current_command;

/* messages.c. Each prints one line on stderr, after the command's name. */
void warn(const char *format, ...) PRINTF(1);
void die(enum status status, const char *format, ...) PRINTF(2) __attribute__((noreturn));
/* From now on die() exits with this status, unless it is 0: it is that of the user's command. */
void keep_failure(int status);
/* With the status that the error's code implies. */
void die_of(const struct rawpmu_error *error) __attribute__((noreturn));
enum status status_of(const struct rawpmu_error *error);

/*
 * memory.c. Whenever khugepaged merges pages it interrupts every CPU, the measured ones too, so the
 * command gives it none. Children inherit that, and the user's program must not.
 */
void forgo_huge_pages(void);
void restore_huge_pages(void);
/* A command has no use for half an answer, so these exit when memory runs out. */
void die_of_memory(void) __attribute__((noreturn));
void *check_allocation(void *allocation) __attribute__((returns_nonnull));
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
char *vformat_text(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));
#define push(array, count, item) (array_push(array, count, item) ? (void)0 : die_of_memory())

/* clock.c */
double clock_seconds(clockid_t clock);
double seconds_now(void);
struct timespec timespec_of(double seconds);
/* A signal cuts it short. */
void sleep_for(double seconds);

/* options.c */
enum { OPTION_JSON = 256, FIRST_LONG_OPTION };
/* clang-format off */
#define COMMON_OPTIONS { "help", no_argument, NULL, 'h' }, { "json", no_argument, NULL, OPTION_JSON }
/* clang-format on */
/* getopt_long(), with --help and the errors dealt with. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);
uint64_t number_option(const char *name, const char *text, uint64_t least, uint64_t most);
/* Joins the values of an option that was given several times. */
void add_to_list(char **list, const char *more);
double seconds_option(const char *name, const char *text);
/* The next argument that is no option, which must be there. */
const char *take_argument(int argc, char **argv, const char *what);
/* Adds the top-down metrics of @level to a list of metrics, unless that is 0. */
void add_topdown(char **metrics, int level);
void refuse_extra_arguments(int argc, char **argv);

#endif
