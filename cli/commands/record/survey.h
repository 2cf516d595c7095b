/* SPDX-License-Identifier: MIT */
/* The recorder's side of `record --survey`: how many runs it takes, and what they covered. */
#ifndef CLI_COMMANDS_RECORD_SURVEY_H
#define CLI_COMMANDS_RECORD_SURVEY_H

#include "analysis/capture/coverage.h"
#include "analysis/live/live.h"

struct surveyed_region {
	char *name;
	struct coverage coverage;
};

/* All zeros is no survey. */
struct survey_progress {
	bool on; /* False if the host has no PMU, too. */
	bool failed; /* It has said why. */
	unsigned int sets; /* An estimate, until a session has said how many it needs. */
	bool has_counters; /* Some thread had them, whether or not it took part. */
	struct surveyed_region *regions;
	size_t region_count;
};

/* Without a PMU, says that only times are recorded and leaves the survey off. */
void start_survey(struct survey_progress *survey, int cpu);
/* For a ring that has been drained for the last time. */
void note_surveyed_ring(struct survey_progress *survey, const struct live_ring *ring);

/* Tells the user how often the command will run. Exits if that is more than a capture holds. */
void announce_survey_runs(const struct survey_progress *survey, unsigned int repeats);
/* Has the next command that is started take the turn of run @run, which counts from 0. */
void set_survey_run(unsigned int run);
/* After the first run: the runs that are really needed. Tells the user if they differ. */
unsigned int settle_survey_runs(struct survey_progress *survey, const struct live *live,
				unsigned int repeats);

/* Also fails the survey if no thread took part. */
void warn_of_survey_gaps(struct survey_progress *survey);
void survey_progress_free(struct survey_progress *survey);

#endif
