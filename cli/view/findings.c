// SPDX-License-Identifier: MIT
#include "view/findings.h"
#include "view/text.h"
#include "common/support/array.h"

#include <stdarg.h>
#include <sys/utsname.h>

void found(struct checks *checks, const char *name, enum grade grade, const char *format, ...)
{
	struct check check = { name, grade, NULL, NULL };
	va_list arguments;

	va_start(arguments, format);
	check.text = vformat_text(format, arguments);
	va_end(arguments);
	push(checks->list, checks->count, check);
}

void fix(struct checks *checks, const char *format, ...)
{
	struct check *last = &checks->list[checks->count - 1];
	va_list arguments;

	va_start(arguments, format);
	last->fix = last->grade == GOOD ? NULL : vformat_text(format, arguments);
	va_end(arguments);
}

bool start_checks(struct checks *checks, int argc, char **argv)
{
	static const struct option options[] = {
		COMMON_OPTIONS, { "cpu", required_argument, NULL, FIRST_LONG_OPTION }, { 0 }
	};
	int cpu = last_allowed_cpu();
	bool json = false;
	struct host host;

	for (int option; (option = next_option(argc, argv, "", options)) >= 0;) {
		cpu = option == FIRST_LONG_OPTION ?
			      (int)number_option("--cpu", optarg, 0, MAX_CPUS - 1) :
			      cpu;
		json |= option == OPTION_JSON;
	}
	refuse_extra_arguments(argc, argv);
	host = host_describe(NULL, cpu);
	*checks = (struct checks){ .cpu = *host.cpus };
	free(host.cpus);
	return json;
}

static const char *const grades[] = { "ok", "unknown", "warning", "failed" };

static void print_check(const struct check *check)
{
	char *lead = format_text("%-8s %-16s", grades[check->grade], check->name);

	print_paragraph(stdout, lead, check->text);
	if (check->fix)
		print_safely(stdout, "%*sfix: %s\n", (int)strlen(lead), "", check->fix);
	free(lead);
}

static void json_check(struct json *json, const struct check *check)
{
	json_object(json, NULL);
	json_string(json, "name", check->name);
	json_string(json, "status", grades[check->grade]);
	json_string(json, "text", check->text);
	json_string(json, "fix", check->fix);
	json_close(json);
}

enum status print_checks(struct checks *checks, struct json *json)
{
	enum status status = STATUS_DONE;
	struct utsname host;

	uname(&host);
	if (json) {
		json_cpu_members(json, &checks->cpu);
		json_bool(json, "hypervisor", checks->cpu.hypervisor);
		json_string(json, "kernel", host.release);
		json_string(json, "version", rawpmu_version());
		json_array(json, "checks");
	} else {
		print_cpu_type(stdout, &(struct host){ &checks->cpu, 1 }, 0);
		putchar('\n');
	}
	for (struct check *check = checks->list; check < checks->list + checks->count; check++) {
		if (json)
			json_check(json, check);
		else
			print_check(check);
		status = check->grade == BAD ? STATUS_FAILED : status;
		free(check->text);
		free(check->fix);
	}
	if (json)
		json_close(json);
	free(checks->list);
	return status;
}
