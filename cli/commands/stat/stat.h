/* SPDX-License-Identifier: MIT */
#ifndef CLI_STAT_STAT_H
#define CLI_STAT_STAT_H

#include "view/captures.h"
#include "os/host.h"
#include "probe/backends/device.h"

enum grouping { BY_NOTHING, BY_CPU, BY_CORE, BY_SOCKET };

/* The events of one type of core. The first type has the software events too. */
struct kind {
	struct catalog catalog;
	struct event_list events;
	struct metric_list metrics, implied;
};

/* In nanoseconds, as perf keeps them. */
struct tally {
	double count, enabled, running;
	bool supported;
};

/* A CPU, or a thread and its descendants. */
struct target {
	struct kind *kind;
	int cpu;
	pid_t thread;
	bool hardware, software; /* which of its kind's events it counts */
	struct tally *tallies,
		*reported; /* for each event; the second is as of the last interval */
	int *fds;
	int stopwatch; /* an event that runs whenever the thread does, or -1 */
	size_t group; /* in the results */

	struct event_list placed; /* the hardware events */
	size_t *positions;
	struct assignment *assignments;
	unsigned int passes, pass;

	/* With the module. */
	int device; /* -1: perf counts it */
	void *page;
	struct rawpmu_claim claim;
	struct rawpmu_program program;
	int entries[EVENTS_MAX];
	uint64_t last[RAWPMU_DEVICE_COUNTERS];
	double asked_at, read_at; /* either side of the last reading */
	bool counting, lost, late;
};

/* One event in one group of CPUs, over the runs. */
struct figure {
	double sum, squares, enabled, running;
	unsigned int runs;
	bool supported, scaled;
};

struct group {
	struct kind *kind;
	char label[32];
	int cpus;
	struct figure *figures;
};

struct results {
	const char *subject;
	struct group *groups;
	size_t count;
	struct figure elapsed, user, system;
	double at; /* the end of an interval, or 0 */
};

struct stat_job {
	char *events, *metrics;
	const char *separator;
	struct cpu_mask cpus;
	bool of_cpus, exact, json;
	int pin, detail;
	pid_t pid;
	enum grouping grouping;
	unsigned int runs, default_modes;
	double interval;
	FILE *out;

	struct kind *kinds;
	struct target *targets;
	size_t kind_count, target_count;
	bool claim_seen, used_module, used_perf;
	char notes[4096];
};

/* events.c */
void choose_events(struct stat_job *job, const struct host *host);
struct kind *kind_of(const struct stat_job *job, const struct cpu *cpu);

/* targets.c */
enum { EVERY_PASS = -1 };
void add_targets(struct stat_job *job, const struct host *host);
/* Before each run. @child is the command that waits to start, or 0. */
void open_targets(struct stat_job *job, pid_t child, int pass);
void start_targets(struct stat_job *job, int pass);
/* Brings the tallies up to date, and returns the seconds until that is next needed. */
double read_targets(struct stat_job *job, bool rotate);
void close_targets(struct stat_job *job);
void free_targets(struct stat_job *job);

/* module.c */
bool module_claim(struct stat_job *job, struct target *target);
void module_start(struct stat_job *job, struct target *target, unsigned int pass);
double module_read(struct stat_job *job, struct target *target, bool rotate);
void module_release(struct target *target);

/* results.c */
struct results new_results(struct stat_job *job, const char *subject);
/* Adds what has been counted since the last call, as one run. */
void add_run(struct stat_job *job, struct results *results, double elapsed);
void add_value(struct figure *figure, double value);
void free_results(struct results *results);
double mean_of(const struct figure *figure);
/* Of the mean. NaN with one run. */
double error_of(const struct figure *figure);
double coverage_of(const struct figure *figure);
double group_metric(const struct results *results, const struct group *group,
		    const struct metric *metric, struct rawpmu_error *reason);
/* By any of the names in a comma list; NaN if it has no value. */
double named_metric(const struct results *results, const struct group *group, const char *name);
/* The share of the elapsed time that the tasks ran, or NaN. */
double cpus_utilised(const struct results *results, const struct group *group);

/* hint.c */
struct hint {
	const char *kind; /* NULL: the evidence is weak */
	char figures[256];
	const char *next;
};

struct hint find_hint(const struct stat_job *job, const struct results *results);

/* print.c, json.c and compare.c */
#define SHOWN_AS_WHOLE 0.99995 /* a coverage that rounds to 100.00% */
const char *backend_of(const struct stat_job *job);
bool is_shown(const struct stat_job *job, const struct group *group, size_t index);
bool is_clock(const struct event *event);
struct long_text event_label(const struct stat_job *job, const struct kind *kind,
			     const struct event *event);
void print_notes(const struct stat_job *job);
void print_results(const struct stat_job *job, const struct results *results);
void json_results(struct json *json, const char *key, const struct stat_job *job,
		  const struct results *results);
void print_comparison(const struct stat_job *job, const struct results sides[2]);

#endif
