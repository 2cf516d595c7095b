// SPDX-License-Identifier: MIT
/* The texts of --where, --field and --by, through to a test of a pass. */
#include "analysis/query/query.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct captured_region region = {
		.rows = 2,
		.columns = 1,
		.row_names = { NULL, "parse" },
		.column_names = { "ns" },
		.column_titles = { "ns" },
		.attached_names = { "type", "size" },
		.attached_count = 2,
	};
	static const struct stream stream;
	static const struct pass pass = { &stream, .attached = { 3, RAWPMU_NO_COUNT } };
	static struct condition bound;
	struct rawpmu_error error = { 0 };
	char *text = text_of(data, size);
	struct query query = { 0 };
	const char *missing;

	REQUIRE(!query_add_fields(&query, text, &error) || *error.text);
	REQUIRE(!query_add_keys(&query, text, &error) || *error.text);
	if (!query_add_condition(&query, text, &error) &&
	    !condition_bind(query.condition, &region, &bound, &missing, &error)) {
		bool holds = condition_holds(&bound, &pass);

		/* A condition that is given twice means the same. */
		if (!query_add_condition(&query, text, &error)) {
			REQUIRE(!condition_bind(query.condition, &region, &bound, &missing,
						&error));
			REQUIRE(condition_holds(&bound, &pass) == holds);
		}
	}
	query_free(&query);
	free(text);
	return 0;
}
