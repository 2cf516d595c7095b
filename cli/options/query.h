/* SPDX-License-Identifier: MIT */
/* The options with which the reading commands choose, join and split passes. */
#ifndef CLI_OPTIONS_QUERY_H
#define CLI_OPTIONS_QUERY_H

#include "analysis/query/query.h"
#include "options/options.h"

/* What those options have asked for. */
extern struct query asked_query;
extern struct window_request asked_window;

/* clang-format off */
#define OPT_FLOW \
	OPT_TEXT(0, "flow", "A,B,C", &asked_query.flow, \
		 "follow each message through these regions by its tag, with its waits")
#define OPT_WINDOW \
	OPT_TEXT(0, "from", "TIME", &asked_window.from, \
		 "only passes from then on: a time of day such as 14:32:05, a date and\n" \
		 "time such as '2026-03-09 14:32Z', or an offset such as 90s"), \
	OPT_TEXT(0, "to", "TIME", &asked_window.to, "only passes before then")
#define OPT_QUERY \
	OPT_CALL(0, "where", "CONDITION", take_where, \
		 "only the passes that match, as in 'type == 3 && ns > 2us'"), \
	OPT_CALL(0, "by", "NAME", take_by, "split the passes by a value or a field"), \
	OPT_CALL(0, "field", "NAME=BITS", take_field, \
		 "make a value of some bits of the tag, as in type=tag[63:56]")
#define OPT_HEX(address) OPT_FLAG(0, "hex", address, "show tags in hexadecimal")
/* clang-format on */

/* Only the rows above use these. */
void take_where(const char *text);
void take_by(const char *text);
void take_field(const char *text);

#endif
