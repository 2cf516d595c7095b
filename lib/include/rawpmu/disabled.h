/* SPDX-License-Identifier: MIT */
/*
 * With RAWPMU_DISABLE, every call compiles to nothing and the library need not be linked. These
 * stubs answer much as the functions in <rawpmu.h> do for a NULL session. Include that, not this.
 */
#ifndef RAWPMU_DISABLED_H
#define RAWPMU_DISABLED_H

/* Shorthand for the start of a stub, and for the parameters that stubs ignore. */
#define RAWPMU_OFF_ static __inline__ __attribute__((__always_inline__, __unused__))
#define RAWPMU_ANY_ __attribute__((__unused__))
#define RAWPMU_PMU_ const struct rawpmu *pmu RAWPMU_ANY_
#define RAWPMU_SPAN_ const struct rawpmu_span *span RAWPMU_ANY_
#define RAWPMU_EVENT_ unsigned int event RAWPMU_ANY_

/* clang-format off */

/* Succeeds, with a session of zeros. Files that were built with the probes find that one off. */
RAWPMU_OFF_ struct rawpmu *rawpmu_open(const char *events RAWPMU_ANY_,
				       const struct rawpmu_opts *opts RAWPMU_ANY_,
				       struct rawpmu_error *error)
{
	static uint64_t off[128];

	if (error) {
		error->code = 0;
		error->text[0] = 0;
	}
	return (struct rawpmu *)off;
}

RAWPMU_OFF_ void rawpmu_close(RAWPMU_PMU_) {}
RAWPMU_OFF_ const char *rawpmu_version(void) { return RAWPMU_VERSION; }
RAWPMU_OFF_ const char *rawpmu_backend(RAWPMU_PMU_) { return "none"; }
RAWPMU_OFF_ const char *rawpmu_notes(RAWPMU_PMU_) { return "built with RAWPMU_DISABLE\n"; }
RAWPMU_OFF_ unsigned int rawpmu_flags_known(RAWPMU_PMU_) { return 0; }
RAWPMU_OFF_ unsigned int rawpmu_event_count(RAWPMU_PMU_) { return 0; }
RAWPMU_OFF_ const char *rawpmu_event_name(RAWPMU_PMU_, RAWPMU_EVENT_) { return ""; }

RAWPMU_OFF_ void rawpmu_begin(RAWPMU_PMU_, struct rawpmu_span *span RAWPMU_ANY_) {}
RAWPMU_OFF_ void rawpmu_end(RAWPMU_PMU_, struct rawpmu_span *span RAWPMU_ANY_) {}
RAWPMU_OFF_ uint64_t rawpmu_read(RAWPMU_PMU_, RAWPMU_EVENT_) { return (uint64_t)RAWPMU_NO_COUNT; }
RAWPMU_OFF_ int64_t rawpmu_delta(RAWPMU_PMU_, RAWPMU_EVENT_, uint64_t before RAWPMU_ANY_,
				 uint64_t after RAWPMU_ANY_) { return RAWPMU_NO_COUNT; }

RAWPMU_OFF_ unsigned int rawpmu_flags(RAWPMU_PMU_, RAWPMU_SPAN_) { return RAWPMU_INVALID; }
RAWPMU_OFF_ int64_t rawpmu_count(RAWPMU_PMU_, RAWPMU_SPAN_, RAWPMU_EVENT_) { return RAWPMU_NO_COUNT; }
RAWPMU_OFF_ int64_t rawpmu_ticks(RAWPMU_PMU_, RAWPMU_SPAN_) { return RAWPMU_NO_COUNT; }
RAWPMU_OFF_ int64_t rawpmu_ns(RAWPMU_PMU_, RAWPMU_SPAN_) { return RAWPMU_NO_COUNT; }
RAWPMU_OFF_ int64_t rawpmu_raw_count(RAWPMU_PMU_, RAWPMU_SPAN_, RAWPMU_EVENT_) { return RAWPMU_NO_COUNT; }
RAWPMU_OFF_ int64_t rawpmu_raw_ticks(RAWPMU_PMU_, RAWPMU_SPAN_) { return RAWPMU_NO_COUNT; }

RAWPMU_OFF_ unsigned int rawpmu_counts(RAWPMU_PMU_, RAWPMU_SPAN_, int64_t *counts, unsigned int size)
{
	while (size--)
		counts[size] = RAWPMU_NO_COUNT;
	return RAWPMU_INVALID;
}

RAWPMU_OFF_ double rawpmu_metric(RAWPMU_PMU_, const char *metric RAWPMU_ANY_,
				 const int64_t *counts RAWPMU_ANY_, struct rawpmu_error *error)
{
	if (error) {
		error->code = 61; /* ENODATA */
		__builtin_strcpy(error->text, "built with RAWPMU_DISABLE");
	}
	return __builtin_nan("");
}

#define RAWPMU_REGION_ struct rawpmu_region *region RAWPMU_ANY_
#define RAWPMU_NAMES_ const char *name RAWPMU_ANY_, const char *stages RAWPMU_ANY_

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
RAWPMU_OFF_ struct rawpmu_region *rawpmu_region(RAWPMU_PMU_, RAWPMU_NAMES_) { return NULL; }
#pragma GCC diagnostic pop
RAWPMU_OFF_ struct rawpmu_region *rawpmu_region_with(RAWPMU_PMU_, RAWPMU_NAMES_,
						     const struct rawpmu_region_opts *opts RAWPMU_ANY_,
						     struct rawpmu_error *error)
{
	rawpmu_metric(pmu, NULL, NULL, error);
	return NULL;
}

RAWPMU_OFF_ void rawpmu_enter(RAWPMU_REGION_) {}
RAWPMU_OFF_ void rawpmu_mark(RAWPMU_REGION_) {}
RAWPMU_OFF_ void rawpmu_leave(RAWPMU_REGION_, uint64_t tag RAWPMU_ANY_) {}
RAWPMU_OFF_ void rawpmu_set(RAWPMU_REGION_, unsigned int index RAWPMU_ANY_,
			    int64_t value RAWPMU_ANY_) {}
RAWPMU_OFF_ void rawpmu_arrived(RAWPMU_REGION_, int64_t unix_ns RAWPMU_ANY_) {}
RAWPMU_OFF_ void rawpmu_cancel(RAWPMU_REGION_) {}
RAWPMU_OFF_ uint64_t rawpmu_guard_ticket_(RAWPMU_REGION_) { return 0; }
RAWPMU_OFF_ void rawpmu_guard_leave_(RAWPMU_REGION_, uint64_t tag RAWPMU_ANY_,
				     uint64_t ticket RAWPMU_ANY_) {}
RAWPMU_OFF_ void rawpmu_guard_cancel_(RAWPMU_REGION_, uint64_t ticket RAWPMU_ANY_) {}

RAWPMU_OFF_ void rawpmu_code_begin_(void) {}
RAWPMU_OFF_ void rawpmu_code_end_(void) {}
RAWPMU_OFF_ void rawpmu_code_prepare_(void) {}
RAWPMU_OFF_ void rawpmu_code_abandon_(void (*function)(void *data) RAWPMU_ANY_) {}
RAWPMU_OFF_ int rawpmu_case_run_(const struct rawpmu_case_ *given RAWPMU_ANY_,
				 struct rawpmu_outcome_ *outcome RAWPMU_ANY_, struct rawpmu_error *error)
{
	rawpmu_metric(NULL, NULL, NULL, error);
	return -1;
}

RAWPMU_OFF_ int rawpmu_bench(const struct rawpmu_code *code RAWPMU_ANY_, const char *events,
			     const struct rawpmu_opts *opts RAWPMU_ANY_, struct rawpmu_cost *costs RAWPMU_ANY_,
			     unsigned int size RAWPMU_ANY_, struct rawpmu_error *error)
{
	rawpmu_metric(NULL, events, NULL, error);
	return -1;
}

/* clang-format on */

#endif
