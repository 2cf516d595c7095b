// SPDX-License-Identifier: MIT
#include "analysis/profile/recursion.h"
#include "common/support/array.h"

/* A stream's passes come in the order of their ends, so an inner one comes before its outer. */
struct outermost {
	uint64_t *starts;
	size_t count, next;
};

struct search {
	struct outermost *streams;
	bool out_of_memory;
	void (*visit)(const struct pass *pass, void *data);
	void *data;
};

static void replace_inner_passes(const struct pass *pass, void *data)
{
	struct search *search = data;
	struct outermost *found = &search->streams[pass->stream->number];

	while (found->count && found->starts[found->count - 1] >= pass->start_tsc)
		found->count--;
	search->out_of_memory |= !array_push(found->starts, found->count, pass->start_tsc);
}

static void visit_if_outermost(const struct pass *pass, void *data)
{
	struct search *search = data;
	struct outermost *found = &search->streams[pass->stream->number];

	if (found->next < found->count && found->starts[found->next] == pass->start_tsc) {
		found->next++;
		search->visit(pass, search->data);
	}
}

int each_outermost_pass(const struct selection *selection,
			void (*visit)(const struct pass *pass, void *data), void *data,
			struct rawpmu_error *error)
{
	size_t streams = selection->capture->stream_count;
	struct search search = { .visit = visit, .data = data };
	int result;

	if (!selection->region->has_nesting)
		return each_pass(selection, visit, data, error);
	search.streams = calloc(streams, sizeof(*search.streams));
	if (!search.streams)
		return out_of_memory(error);
	result = each_pass(selection, replace_inner_passes, &search, error);
	if (!result)
		result = search.out_of_memory ?
				 out_of_memory(error) :
				 each_pass(selection, visit_if_outermost, &search, error);
	for (size_t i = 0; i < streams; i++)
		free(search.streams[i].starts);
	free(search.streams);
	return result;
}
