/* SPDX-License-Identifier: MIT */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "tests/support/cpus.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static inline char *text_of(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	REQUIRE(text);
	return text;
}

/* The length chooses the CPU, which leaves all of the input to be text. */
static inline struct catalog *catalog_by_size(size_t size)
{
	static struct catalog catalogs[3];
	struct cpu cpus[] = { SAPPHIRE_RAPIDS, GENOA, ARROW_LAKE_P };

	if (!catalogs[size % 3].cpu.unit)
		catalog_init(&catalogs[size % 3], &cpus[size % 3]);
	return &catalogs[size % 3];
}

#endif
