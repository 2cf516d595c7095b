// SPDX-License-Identifier: MIT
#include "analysis/stats/evidence.h"

#include <math.h>

static double cell_strength(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

double evidence_strength(const struct evidence *e)
{
	double rate = (e->slow_with + e->others_with) / (e->slow + e->others);

	if (e->slow_with * e->others <= e->others_with * e->slow)
		return 0;
	return cell_strength(e->slow_with, e->slow * rate) +
	       cell_strength(e->slow - e->slow_with, e->slow * (1 - rate)) +
	       cell_strength(e->others_with, e->others * rate) +
	       cell_strength(e->others - e->others_with, e->others * (1 - rate));
}

/* Half a pass in each cell keeps the ratio finite. */
double evidence_odds(const struct evidence *e)
{
	return (e->slow_with + 0.5) / (e->slow - e->slow_with + 0.5) /
	       ((e->others_with + 0.5) / (e->others - e->others_with + 0.5));
}

double evidence_surplus(const struct evidence *e)
{
	if (e->others_with >= e->others)
		return 0;
	return (e->slow_with * e->others - e->others_with * e->slow) / (e->others - e->others_with);
}
