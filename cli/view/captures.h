/* SPDX-License-Identifier: MIT */
/* What the commands that read captures share. */
#ifndef CLI_CAPTURES_H
#define CLI_CAPTURES_H

#include "analysis/explain/explain.h"
#include "common/metrics/metric.h"
#include "view/json.h"
#include "view/text.h"

#define DEFAULT_CAPTURE "capture.rawpmu"

/* Exits if it cannot be read, or has no pass of @region, which may be NULL for any. */
void open_capture(struct capture *capture, const char *path, const char *region);
void open_capture_fd(struct capture *capture, int fd, const char *path);
bool region_is_wanted(const struct captured_region *region, const char *name);
/* Takes the progress line off the terminal. */
void end_progress(void);
#define or_die(result, error) ((result) ? (end_progress(), die_of(error)) : end_progress())

struct long_text {
	char text[1024];
};

/* The region's name, and its core type on a hybrid. */
struct long_text region_title(const struct captured_region *region);
/* With its privilege level, unless the name has that already. */
struct long_text column_title(const struct captured_region *region, unsigned int column);
struct long_text flags_text(unsigned int flags, const char *separator);
bool flag_is_known(const struct captured_region *region, unsigned int bit);
/*
 * The backend, the CPU and the rest of how it was measured, a line each, with any caveat of the
 * @metrics that are shown, which may be NULL. The caller frees it.
 */
char *provenance(const struct capture *capture, const struct captured_region *region,
		 const struct metric_list *metrics);
void print_lines(FILE *out, const char *lead, const char *lines);
void json_provenance(struct json *json, const struct capture *capture,
		     const struct captured_region *region, const struct metric_list *metrics);
void json_flags(struct json *json, const char *key, unsigned int flags);
/* "ns" and "counts", of one row of a pass. */
void json_values(struct json *json, const struct captured_region *region, const int64_t *row);
/* Those, and the same for each stage. */
void json_pass_values(struct json *json, const struct captured_region *region,
		      const int64_t *values);

/* A metric's value for a table, with its unit. */
struct cell metric_cell(const struct metric *metric, double value);
void json_metric_value(struct json *json, const struct metric *metric, double value,
		       const struct rawpmu_error *reason);

/* explain.c, for the page too */
struct long_text verdict_text(const struct explanation *explanation);
struct long_text finding_text(const struct explanation *explanation, const struct finding *finding);
#define ASSOCIATIONS \
	"These are associations, not proof of cause: the slow passes had more of these."

/* html/report.c */
void write_html_report(FILE *out, const struct capture *capture, const char *region, bool clean,
		       size_t worst);

#endif
