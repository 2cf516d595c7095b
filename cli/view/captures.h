/* SPDX-License-Identifier: MIT */
/* Going away: include the modules that you use. */
#ifndef CLI_VIEW_CAPTURES_H
#define CLI_VIEW_CAPTURES_H

#include "analysis/explain/explain.h"
#include "os/capture_file.h"
#include "os/cli.h"
#include "view/escape.h"
#include "view/explanation.h"
#include "view/metric.h"
#include "view/pass.h"
#include "view/provenance.h"

/* Use check_reading(). */
#define or_die(result, error) check_reading(result, error)

/* Return an allocated string (take_text(), format_text()), and hold it with SCOPED_TEXT(). */
struct long_text {
	char text[1024];
};

#endif
