// SPDX-License-Identifier: MIT
/* Fuzzes --from and --to, which the input's first newline divides. */
#include "analysis/capture/window.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	struct window_request request = { .from = strsep(&rest, "\n") };
	struct window window, again, covered = { 1800000000000000000, 1800003600000000000 };
	struct rawpmu_error error = { 0 };

	request.to = rest;
	if (resolve_window(&request, covered, &window, &error)) {
		REQUIRE(*error.text);
	} else if (window.from >= 0 && window.from < 2 * covered.from) {
		struct time_text printed = time_text(window.from);

		/* What a message prints can be typed again. */
		REQUIRE(!resolve_window(&(struct window_request){ .from = printed.text }, covered,
					&again, &error));
		REQUIRE(again.from == window.from && window.from < window.to);
	}
	free(text);
	return 0;
}
