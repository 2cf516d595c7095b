/* SPDX-License-Identifier: MIT */
/* Asks libpfm4, if it is installed, for the events that have another name in Linux's tables. */
#ifndef CLI_OS_LIBPFM_H
#define CLI_OS_LIBPFM_H

#include "common/events/catalog.h"

/*
 * Returns @list with each name that only libpfm4 knows written as its encoding, so that a measured
 * program understands it too. The events keep their names. The caller frees the text.
 */
char *encode_libpfm_names(struct catalog *catalog, const char *list);
/* The same for this host. On a hybrid it changes nothing, since the type of core is not known. */
char *encode_libpfm_names_here(const char *list);

#endif
