// SPDX-License-Identifier: MIT
#include "view/html/explanation.h"
#include "os/memory.h"
#include "view/explanation.h"
#include "view/html/page.h"

void write_explanation(FILE *out, const struct explanation *e)
{
	SCOPED_TEXT(verdict, verdict_text(e));

	fprintf(out, "<h3>The tail, from %s</h3>\n<ol>", percentile_name(e->percentile).text);
	for (size_t i = 0; i < e->finding_count; i++) {
		SCOPED_TEXT(finding, finding_text(e, &e->findings[i]));

		element(out, "li", finding);
	}
	fputs("</ol>\n", out);
	if (e->verdict != TAIL_EXPLAINED)
		element(out, "p", verdict);
	if (e->finding_count)
		element(out, "p class=\"dim\"", ASSOCIATIONS);
}
