/* SPDX-License-Identifier: MIT */
/* Divides the passes of a region that meet a query's condition into the query's groups. */
#ifndef ANALYSIS_QUERY_GROUPS_H
#define ANALYSIS_QUERY_GROUPS_H

#include "analysis/query/query.h"

/* Every value of a byte, and unknown. Each group reads the capture again. */
enum { MAX_GROUPS = 257 };

/* What a query means in one region, and the groups that it has found there. */
struct sieve {
	struct condition condition;
	struct operand keys[MAX_GROUP_KEYS];
	uint16_t *message_groups;
	/* In order of their values. */
	struct captured_region *groups;
	size_t group_count;
};

/* Fails with ENOENT, and sets *@missing, if the region lacks something that the query names. */
int sieve_bind(struct sieve *sieve, const struct query *query, const struct captured_region *whole,
	       const char **missing, struct rawpmu_error *error);
/* Reads the passes, and makes a region of each group. With no keys there is one, or none. */
int sieve_find_groups(struct sieve *sieve, const struct query *query, const struct capture *capture,
		      const struct captured_region *whole, struct rawpmu_error *error);
/* Its regions cannot be read after this. */
void sieve_free(struct sieve *sieve);

/* The order of two groups that have @count keys each. An unknown value comes last. */
static inline int compare_keys(const struct group_key *x, const struct group_key *y,
			       unsigned int count)
{
	for (; count--; x++, y++) {
		if (x->known != y->known)
			return x->known ? -1 : 1;
		if (x->value != y->value && x->is_tag)
			return (uint64_t)x->value < (uint64_t)y->value ? -1 : 1;
		if (x->value != y->value)
			return x->value < y->value ? -1 : 1;
	}
	return 0;
}

#endif
