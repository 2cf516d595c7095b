/* SPDX-License-Identifier: MIT */
/* The pieces of perf's syntax for an event: pmu/term,term=value/. */
#ifndef COMMON_EVENTS_TERMS_H
#define COMMON_EVENTS_TERMS_H

#include "common/support/base.h"

/* Whether @text is rHEX or r0xHEX. */
bool is_raw_encoding(const char *text);
/* Cuts off the quotes, if @text is in a pair of them. */
char *unquote(char *text);
/* Like strsep(), but it ignores a @separator in quotes and trims the part. */
char *next_part(char **rest, char separator);

#endif
