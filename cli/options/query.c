// SPDX-License-Identifier: MIT
#include "options/query.h"
#include "os/messages.h"

#include <string.h>

enum { QUOTED_BYTES = 60 };

struct query asked_query;
struct window_request asked_window;

static void take(const char *flag, const char *text,
		 int (*add)(struct query *query, const char *text, struct rawpmu_error *error))
{
	struct rawpmu_error error;

	if (add(&asked_query, text, &error))
		die(status_of(&error), "%s '%.*s%s': %s", flag, QUOTED_BYTES, text,
		    strlen(text) > QUOTED_BYTES ? "..." : "", error.text);
}

void take_where(const char *text)
{
	take("--where", text, query_add_condition);
}

void take_by(const char *text)
{
	take("--by", text, query_add_keys);
}

void take_field(const char *text)
{
	take("--field", text, query_add_fields);
}
