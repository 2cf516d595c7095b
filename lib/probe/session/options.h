/* SPDX-License-Identifier: MIT */
/* Options structures that start with their own size, so that later releases can add members. */
#ifndef PROBE_SESSION_OPTIONS_H
#define PROBE_SESSION_OPTIONS_H

#include "common/support/base.h"

/*
 * Copies the caller's @given, which may be NULL, into @options of @size bytes. The members that an
 * older program's smaller structure lacks are zero. A larger structure from a newer program is
 * accepted if the members that this library lacks are zero. @type names the structure in messages.
 */
int read_options(const void *given, void *options, size_t size, const char *type,
		 struct rawpmu_error *error);

#endif
