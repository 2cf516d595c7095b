// SPDX-License-Identifier: MIT
#include "analysis/system/bandwidth.h"
#include "analysis/system/pmu_events.h"
#include "common/events/spec.h"
#include "common/metrics/builtin.h"
#include "common/support/array.h"

#define LINES(events) "64 * (" events ") / duration_time"
#define MIB(event) "1048576 * " event " / duration_time"

/* The first row whose event exists is used. Granite Rapids counts each half of a channel apart. */
static const struct controller {
	const char *event, *read, *write;
} controllers[] = {
	{ "umc_cas_cmd.rd", LINES("umc_cas_cmd.rd"), LINES("umc_cas_cmd.wr") },
	{ "unc_m_cas_count_sch0.rd", LINES("unc_m_cas_count_sch0.rd + unc_m_cas_count_sch1.rd"),
	  LINES("unc_m_cas_count_sch0.wr + unc_m_cas_count_sch1.wr") },
	{ "unc_m_cas_count.rd", LINES("unc_m_cas_count.rd"), LINES("unc_m_cas_count.wr") },
	/* Intel's desktop and mobile parts. */
	{ "uncore_imc_free_running/data_read/", MIB("uncore_imc_free_running@data_read@"),
	  MIB("uncore_imc_free_running@data_write@") },
	{ "uncore_imc/data_reads/", MIB("uncore_imc@data_reads@"), MIB("uncore_imc@data_writes@") },
};
static const struct controller no_controller = { NULL, NO_EVENTS, NO_EVENTS };

/* If the tables have a row's event, it is this model's, whether or not the kernel has its PMU. */
static const struct controller *find_controller(struct catalog *catalog,
						struct rawpmu_error *reason)
{
	struct uncore_table *table = &system_of(catalog)->uncore;
	struct rawpmu_error absent = { 0 };
	struct event event;

	reason->code = 0;
	uncore_table_load(table, &catalog->cpu);
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++) {
		if (!event_parse(catalog, controllers[i].event, MODE_USER, &event, &absent))
			return &controllers[i];
		if (uncore_table_find(table, controllers[i].event, NULL)) {
			*reason = absent;
			return &controllers[i];
		}
	}
	if (table->problem.code)
		*reason = table->problem;
	else if (cpu_is(&catalog->cpu, ON_AMD))
		set_error(reason, EOPNOTSUPP,
			  "%s has no counters in its memory controllers; from Zen 1 to Zen 3, -M "
			  "nps1_die_to_dram gives the bytes read and written together",
			  uarch_name(catalog->cpu.uarch));
	else
		*reason = absent;
	return cpu_is(&catalog->cpu, ON_INTEL) ? &controllers[ARRAY_SIZE(controllers) - 1] :
						 &no_controller;
}

int add_bandwidth_metrics(struct catalog *catalog, struct rawpmu_error *reason,
			  struct rawpmu_error *error)
{
	const struct controller *controller = find_controller(catalog, reason);
	struct table_metric metrics[] = {
		{ READ_BANDWIDTH, controller->read, "Bytes a second that were read from DRAM",
		  BANDWIDTH_GROUP, "1" UNIT_BYTES "/s" },
		{ WRITE_BANDWIDTH, controller->write, "Bytes a second that were written to DRAM",
		  BANDWIDTH_GROUP, "1" UNIT_BYTES "/s" },
	};
	struct table *table = &catalog->table;

	catalog_table(catalog);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		if (!array_push(table->metrics, table->metric_count, metrics[i]))
			return out_of_memory(error);
	return 0;
}
