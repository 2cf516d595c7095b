/* SPDX-License-Identifier: MIT */
/* The capture's files. Nothing older is moved or removed until a new one has something in it. */
#ifndef CLI_COMMANDS_RECORD_OUTPUT_H
#define CLI_COMMANDS_RECORD_OUTPUT_H

#include "analysis/capture/writer.h"
#include "commands/record/parts.h"
#include "commands/record/request.h"

/* The caller sets the first two fields. */
struct capture_output {
	const char *path; /* A file or a folder. "-" is standard output. */
	struct rotation rotation;
	struct capture_writer writer;
	struct origin_payload origin;
	char *earlier, *temporary; /* Both NULL unless an earlier capture is still in place. */
	struct parts parts; /* Its folder is NULL if there can be no other file. */
	bool is_folder;
	bool is_in_memory; /* The present file is a part that has had nothing worth a name. */
	struct capture_writer before; /* The writer as that part began. */
	double begun_at;
	uint64_t files;
};

bool is_standard_output(const struct capture_output *output);
/* Takes standard output for the capture, so that the command prints to standard error. */
void take_standard_output(struct capture_output *output);
/* From now on, SIGUSR2 makes the next file due. */
void catch_rotation_signal(void);
/* Exits if the file cannot be made. Recorders that run no command share the host's timebase. */
void open_output(struct capture_output *output, bool runs_command);
/* Once a pass has been saved or counted, moves an earlier capture to PATH.old, or names a part. */
void settle_output(struct capture_output *output);
/* Whether the rotation's limits, or SIGUSR2, ask for another file. */
bool next_file_is_due(struct capture_output *output);
/* Ends the present file and begins another. Returns false if the present one goes on. */
bool begin_next_file(struct capture_output *output);
/* Returns false if there was nothing to save, and earlier captures were therefore left alone. */
bool close_output(struct capture_output *output);
/* Closes an output that has had no pass, and leaves no empty capture behind. */
void discard_output(struct capture_output *output);

#endif
