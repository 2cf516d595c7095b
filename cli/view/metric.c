// SPDX-License-Identifier: MIT
#include "view/metric.h"

#include <math.h>

struct cell metric_cell(const struct metric *metric, double value)
{
	struct cell cell = { "-" };

	if (metric->is_amount && fabs(value) >= 100 && fabs(value) < (double)INT64_MAX)
		cell = count_cell(llround(value));
	else if (metric->is_amount && !isnan(value))
		snprintf(cell.text, sizeof(cell.text), "%.3g", value);
	else if (*metric->unit && value * metric->scale >= 1e5 && value * metric->scale < 1e18)
		snprintf(cell.text, sizeof(cell.text), "%.24s %s",
			 count_cell(llround(value * metric->scale)).text, metric->unit);
	else if (!isnan(value))
		snprintf(cell.text, sizeof(cell.text),
			 *metric->unit == '%' ? "%.1f%s" :
			 *metric->unit	      ? "%.2f %s" :
						"%.2f%s",
			 value * metric->scale, metric->unit);
	return cell;
}

void json_open_metric(struct json *json, const struct metric *metric, double value,
		      const struct rawpmu_error *reason)
{
	json_object(json, NULL);
	json_string(json, "name", metric->name);
	json_count(json, "level", metric->level ? metric->level : RAWPMU_NO_COUNT);
	json_number(json, "value", value);
	json_string(json, "reason", reason->code ? reason->text : NULL);
}

void json_metric_value(struct json *json, const struct metric *metric, double value,
		       const struct rawpmu_error *reason)
{
	json_open_metric(json, metric, value, reason);
	json_close(json);
}
