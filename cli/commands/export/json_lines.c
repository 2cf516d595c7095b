// SPDX-License-Identifier: MIT
#include "commands/export/export.h"
#include "view/pass.h"

static void write_pass(const struct pass *pass, void *data)
{
	const struct export *export = data;
	struct json json = { .out = export->out, .one_line = true };

	json_object(&json, NULL);
	json_string(&json, "region", export->current->first->name);
	json_count(&json, "run", pass->stream->run);
	json_unsigned(&json, "pid", pass->stream->pid);
	json_unsigned(&json, "tid", pass->stream->tid);
	json_unsigned(&json, "sequence", pass->sequence);
	json_count(&json, "unix_ns", pass_unix_ns(pass));
	if (export->current->has_arrivals)
		json_count(&json, "arrived_unix_ns", pass_arrival(pass));
	json_tag(&json, "tag", pass->tag);
	json_attached(&json, export->current, pass->attached);
	json_flags(&json, "flags", pass->flags);
	if (export->current->is_thinned)
		json_unsigned(&json, "weight", pass->weight);
	json_pass_values(&json, export->current, pass->values);
	json_close(&json);
}

void export_json_lines(struct export *export)
{
	export_passes(export, NULL, write_pass, export);
}
