// SPDX-License-Identifier: MIT
#include "analysis/live/turn_length.h"

/* A change of events pauses the thread for some milliseconds, so it must not come too often. */
#define SHORTEST_TURN 0.05
enum { TURNS_OF_A_SET = 5, STEADY_TURNS = 200, STEADY_STREAMS = 2000 };

/*
 * Each turn starts a stream for each ring. After a while the turns grow with the time so far, so
 * that their number grows only as its logarithm, and a year fits in a capture's limit of streams.
 */
double survey_turn_length(double elapsed, double duration, unsigned int sets, size_t rings)
{
	size_t steady = MIN(STEADY_TURNS, MAX(STEADY_STREAMS / MAX(rings, 1), 1));
	double length = duration ? MIN(USUAL_TURN, duration / (TURNS_OF_A_SET * sets)) : USUAL_TURN;

	return MAX(MAX(length, SHORTEST_TURN), elapsed / (double)steady);
}
