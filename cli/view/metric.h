/* SPDX-License-Identifier: MIT */
/* A metric's value, as text and as JSON. */
#ifndef CLI_VIEW_METRIC_H
#define CLI_VIEW_METRIC_H

#include "common/metrics/metric.h"
#include "view/json.h"
#include "view/text.h"

/* The value with its unit, or "-" for NaN. */
struct cell metric_cell(const struct metric *metric, double value);
/* @reason says why there is no value, if its code is not 0. */
void json_metric_value(struct json *json, const struct metric *metric, double value,
		       const struct rawpmu_error *reason);
/* The same, with the object left open. */
void json_open_metric(struct json *json, const struct metric *metric, double value,
		      const struct rawpmu_error *reason);

#endif
