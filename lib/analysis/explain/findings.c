// SPDX-License-Identifier: MIT
#include "analysis/explain/findings.h"
#include "common/support/array.h"
#include "common/support/median.h"

#define LEAST_SURE_SHARE 0.05 /* A cause has at least this much at nearly all prices that fit. */
#define MOST_OF_IT 0.6
#define RIVAL_CHANCE 0.1 /* Two causes cannot be told apart if each is the larger this often. */
#define RIVAL_SWING 0.3

enum { SHARE_PARTS = 10000, OUTSIDE_INTERVAL = DRAWS / 20 };

static double share_in(const double *ns, uint64_t parts)
{
	double total = 0, part_ns = 0;

	for (int part = 0; part < PARTS_OF_TIME; part++) {
		total += ns[part];
		part_ns += parts & BIT(part) ? ns[part] : 0;
	}
	return total > 0 ? part_ns / total : 0;
}

static void share_interval(const double draws[DRAWS][PARTS_OF_TIME], uint64_t parts, double *low,
			   double *high)
{
	int64_t shares[DRAWS];

	for (int draw = 0; draw < DRAWS; draw++)
		shares[draw] = llround(SHARE_PARTS * share_in(draws[draw], parts));
	sort_counts(shares, DRAWS);
	*low = (double)shares[OUTSIDE_INTERVAL] / SHARE_PARTS;
	*high = (double)shares[DRAWS - 1 - OUTSIDE_INTERVAL] / SHARE_PARTS;
}

/* Whether other prices that fit as well would move much time from either cause to the other. */
static bool are_rivals(const struct ledger *ledger, int one, int other)
{
	double leads = 0, trails = 0, low[3], high[3];

	for (int draw = 0; draw < DRAWS; draw++) {
		leads += ledger->repriced[draw][one] > ledger->repriced[draw][other];
		trails += ledger->repriced[draw][one] < ledger->repriced[draw][other];
	}
	share_interval(ledger->repriced, BIT(one), &low[0], &high[0]);
	share_interval(ledger->repriced, BIT(other), &low[1], &high[1]);
	share_interval(ledger->repriced, BIT(one) | BIT(other), &low[2], &high[2]);
	return MIN(leads, trails) >= RIVAL_CHANCE * DRAWS &&
	       MIN(high[0] - low[0], high[1] - low[1]) >= MAX(RIVAL_SWING, high[2] - low[2]);
}

static uint64_t passes_with(const struct tail *tail, const struct ledger *ledger, uint64_t parts)
{
	uint64_t passes = 0;

	for (size_t i = 0; i < tail->pass_count; i++) {
		double ns = 0;

		for_each_bit(part, parts)
			ns += ledger->by_pass[i][part];
		passes += ns >= LEAST_SHARE / 2 * tail->passes[i].extra_ns;
	}
	return passes;
}

static void find_event(const struct baseline *b, const struct ledger *ledger, struct finding *f)
{
	for_each_bit(column, b->clue_columns)
		if (b->clues[column].cause == f->cause && ledger->column_passes[column] &&
		    (!f->column || ledger->column_ns[column] > ledger->column_ns[f->column]))
			f->column = column;
	if (f->column)
		f->extra = ledger->column_extra[f->column] / ledger->column_passes[f->column];
}

void divide_among_rows(struct finding *f, const double by_row[MAX_ROWS], double total)
{
	for (unsigned int row = 0; total > 0 && row < MAX_ROWS; row++) {
		f->by_row[row] = by_row[row] / total;
		f->row = f->by_row[row] >= MOST_OF_IT ? row : f->row;
	}
}

static struct finding make_finding(const struct baseline *b, const struct tail *tail,
				   const struct ledger *ledger, enum cause cause, uint64_t parts)
{
	struct finding f = { cause, share_in(ledger->ns, parts), .rival = CAUSE_UNEXPLAINED };
	uint64_t passes = passes_with(tail, ledger, parts);
	double ns = 0;

	share_interval(ledger->resampled, parts, &f.low, &f.high);
	f.low = MIN(f.low, f.share);
	f.high = MAX(f.high, f.share);
	f.passes = (uint64_t)llround((double)passes * b->sample->weights[BAND_TAIL]);
	divide_among_rows(&f, ledger->by_row[cause], ledger->ns[cause]);
	find_event(b, ledger, &f);
	for (size_t i = 0; i < tail->pass_count; i++)
		ns += ledger->by_pass[i][cause];
	f.ns_each = f.extra > 0 && passes ? ns / (double)passes / f.extra : NAN;
	f.with_misses = cause == CAUSE_INSTRUCTIONS && 2 * ledger->work_ns > ledger->ns[cause] &&
			ledger->column_ns[f.column] < 0.75 * ledger->ns[cause];
	return f;
}

static void insert(struct findings *findings, const struct finding *finding, size_t earliest)
{
	size_t at = findings->count++;

	for (; at > earliest && findings->list[at - 1].share < finding->share; at--)
		findings->list[at] = findings->list[at - 1];
	findings->list[at] = *finding;
}

void add_finding(struct findings *findings, const struct finding *finding)
{
	insert(findings, finding, 0);
}

static enum cause rival_of(const struct ledger *ledger, int cause)
{
	for (int other = 0; other < CAUSE_UNEXPLAINED; other++)
		if (other != cause && share_in(ledger->ns, BIT(other)) >= LEAST_SHARE &&
		    are_rivals(ledger, cause, other))
			return other;
	return CAUSE_UNEXPLAINED;
}

/* Returns the mask of the causes that it has named. */
static uint64_t name_causes(const struct baseline *b, const struct tail *tail,
			    const struct ledger *ledger, struct findings *findings)
{
	uint64_t named = 0;

	for (int cause = 0; cause < CAUSE_UNEXPLAINED; cause++) {
		struct finding finding;
		double low, high;

		if (share_in(ledger->ns, BIT(cause)) < LEAST_SHARE)
			continue;
		finding = make_finding(b, tail, ledger, cause, BIT(cause));
		finding.rival = rival_of(ledger, cause);
		share_interval(ledger->repriced, BIT(cause), &low, &high);
		/* A cause that is likely but not sure is still named, with its wide interval. */
		if (finding.passes < tail->least_passes ||
		    (low < LEAST_SURE_SHARE && finding.share < 3 * LEAST_SHARE &&
		     finding.rival == CAUSE_UNEXPLAINED))
			continue;
		add_finding(findings, &finding);
		named |= BIT(cause);
	}
	return named;
}

/* By largest remainders. A remainder that rounds to nothing is dropped. */
static void round_shares(struct findings *findings)
{
	int left = 100;

	for (size_t i = 0; i < findings->count; i++)
		left -= findings->list[i].percent = (int)(100 * findings->list[i].share);
	for (; left > 0; left--) {
		struct finding *most = findings->list;

		for (struct finding *f = most; f < findings->list + findings->count; f++)
			if (100 * f->share - f->percent > 100 * most->share - most->percent)
				most = f;
		most->percent++;
	}
	findings->count -= !findings->list[findings->count - 1].percent;
}

void add_remainder(struct findings *findings, const struct finding *remainder)
{
	insert(findings, remainder, findings->count && findings->uncounted < findings->list->share);
	round_shares(findings);
}

static enum cause most_of_everyday(const struct baseline *b, const struct tail *tail)
{
	double ns[CAUSES] = { 0 }, extra_ns = 0;
	int most = 0;

	for_each_item(slow, tail->passes, tail->pass_count) {
		extra_ns += slow->extra_ns;
		for_each_bit(column, b->clue_columns) {
			double excess = excess_at(b, slow->pass, 0, column);

			if (!isnan(excess) && b->prices[column].learned)
				ns[b->clues[column].cause] += excess * b->prices[column].ns;
		}
	}
	for (int cause = 0; cause < CAUSES; cause++)
		most = ns[cause] > ns[most] ? cause : most;
	return 2 * ns[most] > extra_ns ? (enum cause)most : CAUSE_UNEXPLAINED;
}

void rank_findings(const struct baseline *b, const struct tail *tail, const struct ledger *ledger,
		   struct findings *findings)
{
	struct finding remainder;
	uint64_t rest;

	*findings = (struct findings){ .everyday_cause = most_of_everyday(b, tail) };
	if (!(ledger->total_ns > 0))
		return;
	rest = (BIT(PARTS_OF_TIME) - 1) & ~name_causes(b, tail, ledger, findings);
	findings->uncounted = share_in(ledger->ns, BIT(CAUSE_UNEXPLAINED));
	findings->everyday = share_in(ledger->ns, BIT(EVERYDAY));
	findings->minor = share_in(ledger->ns, rest & (BIT(CAUSE_UNEXPLAINED) - 1));
	remainder = make_finding(b, tail, ledger, CAUSE_UNEXPLAINED, rest);
	add_remainder(findings, &remainder);
	if (ledger->uncounted_ns > ledger->total_ns / 4)
		findings->limited_to_ns = ledger->disturbance_limit_ns;
}

double explained_share(const struct findings *findings)
{
	return findings->count ? 1 - findings->uncounted - findings->everyday - findings->minor : 0;
}
