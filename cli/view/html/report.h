/* SPDX-License-Identifier: MIT */
/* The page of `report --html`. It has no script, and its size does not grow with the capture. */
#ifndef CLI_VIEW_HTML_REPORT_H
#define CLI_VIEW_HTML_REPORT_H

#include "analysis/capture/capture.h"

#include <stdio.h>

/* @region may be NULL for all. It lists the @worst slowest passes, or ten if that is 0. */
void write_html_report(FILE *out, const struct capture *capture, const char *region, bool clean,
		       size_t worst);

#endif
