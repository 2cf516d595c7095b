/* SPDX-License-Identifier: MIT */
/*
 * A survey counts the events of every cause of a slow pass, in as many sets as the counters need.
 * Each session divides them itself, since only it knows its core type, backend and own events.
 */
#ifndef COMMON_SURVEY_SURVEY_H
#define COMMON_SURVEY_SURVEY_H

#include "common/events/catalog.h"
#include "common/placement/counters.h"

/* In place of a list of events, this and a turn's number ask for that turn. Turn 0 is the end. */
#define SURVEY_REQUEST "@survey="

enum { SURVEY_MOST_PARTS = 32 };

/* Events that are of use only together. */
struct survey_part {
	const char *name; /* a metric's, or NULL if it has the name of its first event */
	size_t first, count; /* in survey.events; none if the tables could not be read */
};

/* All zeros is a survey that has not been prepared. */
struct survey {
	struct event_list events;
	struct survey_part parts[SURVEY_MOST_PARTS]; /* the most important first */
	unsigned int part_count;
	uint32_t fillers; /* the mask of the parts that take any counters that a set leaves free */
	unsigned int turn; /* from 1; the sets repeat after the last. 0 while there is no survey */

	/* survey_fill() sets these. The masks are of parts. */
	unsigned int sets;
	uint32_t counted, left_out; /* in this turn; in every turn */
};

/* Whether @text is a request for a turn, whose number then goes to *@turn. @text may be NULL. */
bool is_survey_request(const char *text, unsigned int *turn);
/* Finds the parts that the catalog's CPU has, unless that has been done. */
int survey_prepare(struct survey *survey, struct catalog *catalog, struct rawpmu_error *error);
/* Removes from @list what survey_fill() has added to it. */
void survey_remove_events(struct event_list *list);
/* Adds the events of this turn to the program's own in @list, so that all of them fit @set. */
int survey_fill(struct survey *survey, struct event_list *list, struct counter_set set,
		struct rawpmu_error *error);
const char *survey_part_name(const struct survey *survey, unsigned int part);
void survey_free(struct survey *survey);

#endif
