// SPDX-License-Identifier: MIT
/*
 * How often explain is right, over families of made-up tail. Seeds run from FIRST_SEED, or 1, and
 * each family has TRIALS of them. FAMILY picks one family. With THINNED, the captures are thinned
 * up to that thousandth of their passes.
 */
#include "tests/support/harness.h"
#include "tests/support/repack.h"
#include "tests/support/tail_families.h"
#include "common/support/array.h"

enum { USUAL_TRIALS = 2 };

struct score {
	double trials, first_right, unplanted, with_pattern, pattern_found;
};

static uint64_t setting(const char *name, uint64_t otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 10) : otherwise;
}

static void describe_miss(const struct family *family, const struct trial *t,
			  const struct explanation *e)
{
	printf("#   %s, seed %llu, %u stages, tail %.2f%%:", family->name,
	       (unsigned long long)t->seed, t->program.stages, 100 * t->share);
	for_each_item(finding, e->why.findings.list, e->why.findings.count)
		printf(" %s %d%%", cause_name(finding->cause), finding->percent);
	for_each_item(pattern, e->patterns.list, e->patterns.count)
		printf(" [%s %.0f%%]", pattern_name(pattern->kind), 100 * pattern->share);
	putchar('\n');
}

static void judge(const struct family *family, const struct trial *t, const struct explanation *e,
		  struct score *score)
{
	uint64_t planted = BIT(family->cause) | family->other_causes | BIT(CAUSE_UNEXPLAINED);
	const struct findings *findings = &e->why.findings;
	bool right = findings->count ? findings->list->cause == family->cause :
				       family->choose == never;
	bool found = family->pattern != NO_PATTERN && pattern_of(&e->patterns, family->pattern);
	bool unplanted = false;

	for_each_item(finding, findings->list, findings->count)
		unplanted |= !(planted & BIT(finding->cause));
	for_each_item(pattern, e->patterns.list, e->patterns.count)
		unplanted |= (int)pattern->kind != family->pattern;
	score->trials++;
	score->first_right += right;
	score->unplanted += unplanted;
	score->with_pattern += family->pattern != NO_PATTERN;
	score->pattern_found += found;
	if (!right || unplanted || (family->pattern != NO_PATTERN && !found))
		describe_miss(family, t, e);
}

static void print_score(const char *name, const char *recording, const struct score *score)
{
	printf("# %s%s: %.0f trials, first cause right in %.1f%%, something unplanted in %.1f%%",
	       name, recording, score->trials, 100 * score->first_right / score->trials,
	       100 * score->unplanted / score->trials);
	if (score->with_pattern)
		printf(", pattern found in %.1f%%",
		       100 * score->pattern_found / score->with_pattern);
	putchar('\n');
}

static struct capture thinned(struct capture whole, uint64_t thousandths)
{
	struct summary_request request = { { thousandths * 1000 }, 1, .wanted = time_alone };
	struct selection all = select_all(&whole, whole.regions);
	struct summary summary;
	struct capture thin;

	if (!thousandths)
		return whole;
	if (summarise(&all, &request, &summary, NULL))
		abort();
	thin = repack(&whole, *summary.series->percentiles, 4, false);
	summary_free(&summary);
	capture_close(&whole);
	return thin;
}

FIXTURE(trials)
{
	struct explanation *e;
};

FIXTURE_SETUP(trials)
{
	self->e = malloc(sizeof(*self->e));
}

FIXTURE_TEARDOWN(trials)
{
	free(self->e);
}

TEST_F_TIMEOUT(trials, families_of_tail, 3600)
{
	struct explanation *e = self->e;
	struct score all = { 0 };
	struct rawpmu_error error;

	for_each_item(family, families, ARRAY_SIZE(families)) {
		struct score score = { 0 };

		if (getenv("FAMILY") && strcmp(getenv("FAMILY"), family->name) != 0)
			continue;
		for (uint64_t i = 0; i < setting("TRIALS", USUAL_TRIALS); i++) {
			struct trial t = make_trial(family, setting("FIRST_SEED", 1) + i);
			struct capture capture =
				thinned(record_trial(family, &t), setting("THINNED", 0));
			struct selection selection = select_all(&capture, capture.regions);

			ASSERT_EQ(0, explain_tail(&selection, 0, e, &error));
			judge(family, &t, e, &score);
			explanation_free(e);
			capture_close(&capture);
		}
		print_score(family->name, recording_names[family->recording], &score);
		for (size_t i = 0; i < sizeof(score) / sizeof(double); i++)
			((double *)&all)[i] += ((double *)&score)[i];
	}
	print_score("in all", "", &all);
	EXPECT_GE(all.first_right / all.trials * 100, 95);
	EXPECT_LE(all.unplanted / all.trials * 100, 5);
	EXPECT_GE(all.pattern_found * 100, all.with_pattern * 90);
}

TEST_HARNESS_MAIN
