/* SPDX-License-Identifier: MIT */
/* A CPU's identity, as text and as JSON. */
#ifndef CLI_VIEW_CPU_H
#define CLI_VIEW_CPU_H

#include "common/cpu/cpu.h"
#include "view/json.h"

#include <stdio.h>

struct host;

/* Prints one line, "CPUs 0-7: ...", for the CPU at @index and the later ones of its core type. */
void print_cpu_type(FILE *out, const struct host *host, size_t index);
/* Adds the members that identify @cpu to the object that is open. */
void json_cpu_members(struct json *json, const struct cpu *cpu);

#endif
