// SPDX-License-Identifier: MIT
#include "commands/stat/places.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/memory.h"
#include "os/messages.h"

#include <glob.h>
#include <stdio.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d/"

static int topology(int cpu, const char *what)
{
	SCOPED_TEXT(path, format_text(CPU_FOLDER "topology/%s", cpu, what));

	return (int)read_number_setting(0, path);
}

static int cache_number(int cpu, int index, const char *what)
{
	SCOPED_TEXT(path, format_text(CPU_FOLDER "cache/index%d/%s", cpu, index, what));

	return (int)read_number_setting(-1, path);
}

/* A cache goes by the first CPU that shares it. */
static void add_cache(struct buffer *label, int cpu, int wanted)
{
	int best = 0, first = 0, level;

	for (int index = 0; (level = cache_number(cpu, index, "level")) > 0; index++) {
		if (level > best && (!wanted || level == wanted)) {
			best = level;
			first = cache_number(cpu, index, "shared_cpu_list");
		}
	}
	if (!best)
		die(STATUS_USAGE, "--per-cache: the kernel lists no such cache for CPU %d", cpu);
	buffer_add(label, "-L%d-ID%d", best, first);
}

/* A kernel without NUMA lists no node. */
static int node_of(int cpu)
{
	SCOPED_TEXT(pattern, format_text(CPU_FOLDER "node[0-9]*", cpu));
	glob_t found = { 0 };
	int node = 0;

	if (!glob(pattern, 0, NULL, &found))
		node = (int)strtol(strrchr(*found.gl_pathv, '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return node;
}

void label_cpu(struct source *source, const struct stat_request *request)
{
	enum grouping grouping = request->grouping;
	int cpu = source->cpu;
	SCOPED_BUFFER(label);

	if (grouping == BY_CPU)
		buffer_add(&label, "CPU%d", cpu);
	else if (grouping == BY_NODE)
		buffer_add(&label, "N%d", node_of(cpu));
	else if (grouping >= BY_CORE)
		buffer_add(&label, "S%d", topology(cpu, "physical_package_id"));
	if (grouping >= BY_CORE && grouping <= BY_DIE)
		buffer_add(&label, "-D%d", MAX(topology(cpu, "die_id"), 0));
	if (grouping == BY_CORE)
		buffer_add(&label, "-C%d", topology(cpu, "core_id"));
	else if (grouping == BY_CLUSTER)
		buffer_add(&label, "-CLS%d", MAX(topology(cpu, "cluster_id"), 0));
	else if (grouping == BY_CACHE)
		add_cache(&label, cpu, request->cache_level);
	copy_text(source->label, sizeof(source->label), buffer_text(&label));
}

void label_thread(struct source *source, const struct stat_request *request, pid_t thread)
{
	char name[20];

	if (request->grouping != BY_THREAD)
		return;
	read_setting(name, sizeof(name), "/proc/%d/comm", thread);
	snprintf(source->label, sizeof(source->label), "%s-%d", make_printable(name), thread);
}
