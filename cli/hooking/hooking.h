/* SPDX-License-Identifier: MIT */
/*
 * The recorder's side of --function, for the commands that run a program. Every function here
 * takes NULL, for a command line that names no function.
 */
#ifndef CLI_HOOKING_HOOKING_H
#define CLI_HOOKING_HOOKING_H

#include "analysis/live/live.h"
#include "os/child.h"
#include "os/messages.h"

struct hooking;

/* Returns NULL if no function was asked for. Exits if @command cannot be hooked. */
struct hooking *hooking_open(const char *command);
/* As child_prepare(), for a child that will load the hook. */
struct child hooking_prepare_child(struct hooking *hooking, char **argv, int cpu);

/* Processes are hooked between these two calls, which come once for each run. */
void hooking_begin_run(struct hooking *hooking, const struct child *child);
void hooking_end_run(struct hooking *hooking);
/* During a run: whether any of its hooked processes still lives. */
bool hooking_has_processes(const struct hooking *hooking);
/* Tells @live of processes that could not be hooked. It never waits for long. */
void hooking_report_losses(struct hooking *hooking, struct live *live);

/* After a run: whether the command was ended before main. The user has been told why. */
bool hooking_ended_command(const struct hooking *hooking);
/* After the last run: hooks no more, and tells @live of the calls that were not measured. */
void hooking_finish(struct hooking *hooking, struct live *live);
/* For a ring that has been drained for the last time. */
void hooking_note_ring(struct hooking *hooking, const struct live_ring *ring);
/*
 * Says which functions were never hooked or never called, unless the command could not be run, and
 * frees @hooking. Returns STATUS_USAGE if any was never hooked.
 */
enum status hooking_close(struct hooking *hooking, bool command_ran);

#endif
