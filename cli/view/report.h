/* SPDX-License-Identifier: MIT */
/* One region's report, as text or as an object of JSON. */
#ifndef CLI_VIEW_REPORT_H
#define CLI_VIEW_REPORT_H

#include "analysis/stats/report.h"
#include "view/json.h"

void print_report(FILE *out, const struct report *report);
void json_report(struct json *json, const struct report *report);

#endif
