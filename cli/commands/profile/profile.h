/* SPDX-License-Identifier: MIT */
/* The steps of `rawpmu profile`: request, run, join, tally, judge, and print. */
#ifndef CLI_PROFILE_PROFILE_H
#define CLI_PROFILE_PROFILE_H

#include "view/captures.h"
#include "commands/profile/places.h"

#define CAPTURE_SUFFIX ".rawpmu"

/* Without --slowest, every sample that is kept is CHOSEN. */
enum set { CHOSEN, TYPICAL, SETS, LEFT_OUT = SETS };

struct amount {
	double weight; /* the sum of the periods */
	uint64_t samples;
};

/* An amount for each row, event and set. */
struct tally {
	struct amount *amounts;
	size_t rows;
};

struct profile {
	/* What was asked */
	char *events, **command;
	const char *path, *region;
	pid_t pid;
	int cpu;
	uint64_t frequency, period;
	double duration, slowest; /* the second is a fraction, or 0 */
	bool stacks;

	/* request.c */
	char *perf_events[MAX_SAMPLED];
	unsigned int perf_event_count;
	bool has_pmu, samples_hardware;

	/* join.c */
	struct perf_data data;
	struct capture capture;
	uint8_t *sets; /* for each record of the timeline; NULL without a region */
	uint64_t passes[SETS], unranked, dropped;
	double pass_ns[SETS], pass_cycles[SETS]; /* sums */
	int64_t least_cycles; /* in the tail */

	/* tally.c. A frame is its caller's row and a function, and row 0 is the root. */
	struct places places;
	struct numbering frames;
	struct tally by_function, by_line, by_frame;
	uint64_t all_samples[MAX_SAMPLED];

	/* judge.c */
	char notes[8192];
	bool inconclusive;
};

static inline struct amount *amount_at(const struct profile *p, const struct tally *tally,
				       size_t row, unsigned int column, enum set set)
{
	return &tally->amounts[(row * p->data.column_count + column) * SETS + set];
}

static inline const struct amount *total_of(const struct profile *p, unsigned int column,
					    enum set set)
{
	return amount_at(p, &p->by_frame, 0, column, set);
}

/* NaN if the event has no samples in the set. */
static inline double share_of(const struct profile *p, const struct tally *tally, size_t row,
			      unsigned int column, enum set set)
{
	return amount_at(p, tally, row, column, set)->weight / total_of(p, column, set)->weight;
}

/* request.c */
void request_events(struct profile *p);

/* run.c. Returns the command's status. *@recorded is false if there is nothing new to read. */
int run_perf(struct profile *p, bool *recorded);

/* join.c */
void join_passes(struct profile *p);

/* tally.c */
void tally_samples(struct profile *p);

/* judge.c */
void judge_profile(struct profile *p);
/* Whether the row's share of this event is well above its share of cycles, or of typical passes. */
bool is_above_cycles(const struct profile *p, const struct tally *tally, size_t row,
		     unsigned int column);
bool is_above_typical(const struct profile *p, const struct tally *tally, size_t row,
		      unsigned int column);
/* With --slowest: how the tail differs, in a sentence. */
struct long_text tail_verdict(const struct profile *p);

/* print.c */
void print_profile(FILE *out, const struct profile *p, size_t most_rows);
void json_profile(FILE *out, const struct profile *p);
/* What was sampled, a line each. The caller frees it. */
char *describe_profile(const struct profile *p);

/* folded.c and flames.c */
void write_folded(FILE *out, const struct profile *p);
void write_flames(FILE *out, const struct profile *p);

#endif
