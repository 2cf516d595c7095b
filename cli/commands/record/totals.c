// SPDX-License-Identifier: MIT
#include "commands/record/totals.h"
#include "analysis/capture/capture.h"
#include "options/functions.h"
#include "os/memory.h"
#include "os/messages.h"
#include "view/provenance.h"
#include "view/text.h"

static bool loss_is_unknown(const struct recording *r)
{
	return r->losses.length || r->output.writer.failure;
}

void warn_of_losses(struct recording *r)
{
	const struct capture_writer *writer = &r->output.writer;
	SCOPED_TEXT(reasons, format_text("%s", buffer_text(&r->losses)));
	char *rest = reasons;

	for (const char *reason; (reason = strsep(&rest, "\n")) && *reason;)
		warn("passes may be missing: %s", reason);
	if (writer->dropped > writer->misplaced)
		warn("where the program outran the recorder, raise --ring, write to a faster disk, "
		     "or sample");
	if (writer->misplaced && asked_functions.count)
		warn("dropped because they were calls nested more than 64 deep, or tail calls from "
		     "their own function, or were made by a forked child, or by a signal handler "
		     "while a pass was being published: %s",
		     count_cell((int64_t)writer->misplaced).text);
	else if (writer->misplaced)
		warn("dropped because another thread made them, or a forked child, or a signal "
		     "handler while a pass was being published: %s",
		     count_cell((int64_t)writer->misplaced).text);
	if (writer->abandoned || writer->unmatched) {
		SCOPED_TEXT(text, unpaired_text(writer->abandoned, writer->unmatched,
						asked_functions.count));

		warn("%s", text);
	}
	if (writer->has_nesting)
		warn(NESTING_NOTE);
	if (r->is_post_mortem && r->earlier)
		warn("earlier passes that the rings no longer held: %s",
		     count_cell((int64_t)r->earlier).text);
	if (r->settling)
		warn("passes left out while the caches warmed up after each change of events: %s",
		     count_cell((int64_t)r->settling).text);
	warn_of_shortfalls(&r->shortfalls);
	warn_of_survey_gaps(&r->survey);
}

void print_totals(const struct recording *r)
{
	const struct capture_writer *writer = &r->output.writer;
	SCOPED_BUFFER(kept);
	SCOPED_BUFFER(files);

	if (r->request->slower_than_ns)
		buffer_add(&kept, ", %s kept whole", count_cell((int64_t)writer->kept).text);
	if (r->output.is_folder)
		buffer_add(&files, " in %s file%s", count_cell((int64_t)r->output.files).text,
			   r->output.files == 1 ? "" : "s");
	else if (r->output.files > 1)
		buffer_add(&files, " and %s more beside it",
			   count_cell((int64_t)r->output.files - 1).text);
	if (r->output.parts.removed)
		buffer_add(&files, "; --keep has removed %s",
			   count_cell((int64_t)r->output.parts.removed).text);
	warn("%s passes in %u run%s%s, %s dropped, saved to %s%s",
	     count_cell((int64_t)writer->passes).text, r->runs, r->runs == 1 ? "" : "s",
	     buffer_text(&kept), dropped_cell(writer->dropped, loss_is_unknown(r)).text,
	     is_standard_output(&r->output) ? "standard output" : r->output.path,
	     buffer_text(&files));
}

void json_totals(const struct recording *r)
{
	const struct capture_writer *writer = &r->output.writer;
	struct json json = { .out = stdout };

	json_object(&json, NULL);
	json_string(&json, "path", r->output.path);
	json_count(&json, "runs", r->runs);
	json_unsigned(&json, "passes", writer->passes);
	json_unsigned(&json, "kept", writer->kept);
	json_unsigned(&json, "files", r->output.files);
	json_unsigned(&json, "dropped", writer->dropped);
	json_bool(&json, "loss_unknown", loss_is_unknown(r));
	json_unsigned(&json, "earlier", r->earlier);
	json_unsigned(&json, "settling", r->settling);
	json_unsigned(&json, "abandoned", writer->abandoned);
	json_unsigned(&json, "unmatched", writer->unmatched);
	json_shortfalls(&json, "shortfalls", &r->shortfalls);
	json_close(&json);
}
