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

#endif
