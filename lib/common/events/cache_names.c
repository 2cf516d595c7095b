// SPDX-License-Identifier: MIT
#include "common/events/cache_names.h"
#include "common/support/text.h"

#include <stdio.h>
#include <string.h>

enum { MAX_SPELLINGS = 5 };

/* The rows are in the order of the kernel's numbers, and each starts with the usual spelling. */
static const char *const caches[][MAX_SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[][MAX_SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[][MAX_SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Moves past a word of @rows and any hyphen that joins the next. Returns its row, or -1. */
static int take_word(const char **at, const char *const rows[][MAX_SPELLINGS], size_t row_count)
{
	for (size_t i = 0; i < row_count * MAX_SPELLINGS; i++) {
		const char *word = rows[i / MAX_SPELLINGS][i % MAX_SPELLINGS], *end;

		if (!word || !has_prefix(*at, word))
			continue;
		end = *at + strlen(word);
		if (*end && (*end != '-' || !end[1]))
			continue;
		*at = end + !!*end;
		return (int)(i / MAX_SPELLINGS);
	}
	return -1;
}

bool cache_name_parse(const char *name, struct cache_name *cache)
{
	int which = take_word(&name, caches, ARRAY_SIZE(caches));
	int result = take_word(&name, results, ARRAY_SIZE(results));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	bool misses = (result < 0 ? take_word(&name, results, ARRAY_SIZE(results)) : result) > 0;

	if (which < 0 || *name)
		return false;
	operation = MAX(operation, 0);
	snprintf(cache->usual, sizeof(cache->usual), "%s-%s%s", caches[which][0],
		 operations[operation][!misses], misses ? "-misses" : "");
	cache->config = (uint64_t)(which | operation << 8 | misses << 16);
	return true;
}
