// SPDX-License-Identifier: MIT
#include "analysis/profile/unwound.h"
#include "common/support/array.h"

/* Each is 1 plus a stack's index, or 0. */
struct stack_queue {
	size_t head, tail;
};

/* The line is "TID SECONDS.NANOSECONDS:". */
static int add_stack(struct unwound *unwound, char *line)
{
	uint32_t tid = strtol(line, &line, 10);
	uint64_t seconds = strtoull(line, &line, 10);
	uint64_t time = *line == '.' ? seconds * 1000000000 + strtoull(line + 1, NULL, 10) : 0;
	int number = numbering_add_item(&unwound->moments, tid, time, unwound->queues);
	struct stack_queue *queue;

	if (number < 0 || !array_push(unwound->stacks, unwound->stack_count,
				      ((struct unwound_stack){ .first = unwound->frame_count })))
		return -ENOMEM;
	queue = &unwound->queues[number];
	if (queue->tail)
		unwound->stacks[queue->tail - 1].next = unwound->stack_count;
	else
		queue->head = unwound->stack_count;
	queue->tail = unwound->stack_count;
	return 0;
}

/* The line is "OFFSET (PATH)". perf ends a stack that it could not follow with the address -1. */
static int add_frame(struct unwound *unwound, char *line)
{
	struct unwound_frame frame = { .offset = strtoull(line, &line, 16) };
	const char *open = strchr(line, '('), *close = strrchr(line, ')');
	int number;

	if (!open || !close || close < open || !unwound->stack_count || frame.offset == UINT64_MAX)
		return 0;
	number = numbering_add_text_item(&unwound->path_numbers, open + 1, close - open - 1,
					 unwound->paths);
	if (number < 0)
		return number;
	if (!unwound->paths[number])
		unwound->paths[number] = strndup(open + 1, close - open - 1);
	frame.path = unwound->paths[number];
	if (!frame.path || !array_push(unwound->frames, unwound->frame_count, frame))
		return -ENOMEM;
	unwound->stacks[unwound->stack_count - 1].depth++;
	return 0;
}

int unwound_read(struct unwound *unwound, FILE *script)
{
	char *line = NULL;
	size_t room = 0;
	int result = 0;

	while (!result && getline(&line, &room, script) > 0)
		if (*line != '\n')
			result = *line == '\t' ? add_frame(unwound, line) :
						 add_stack(unwound, line);
	free(line);
	return result;
}

const struct unwound_stack *unwound_take(struct unwound *unwound, uint32_t tid, uint64_t time)
{
	int number = numbering_find(&unwound->moments, tid, time);
	const struct unwound_stack *stack;

	if (number < 0 || !unwound->queues[number].head)
		return NULL;
	stack = &unwound->stacks[unwound->queues[number].head - 1];
	unwound->queues[number].head = stack->next;
	return stack;
}

void unwound_free(struct unwound *unwound)
{
	for (size_t i = 0; i < unwound->path_numbers.count; i++)
		free(unwound->paths[i]);
	numbering_free(&unwound->path_numbers);
	numbering_free(&unwound->moments);
	free((void *)unwound->paths);
	free(unwound->queues);
	free(unwound->frames);
	free(unwound->stacks);
}
