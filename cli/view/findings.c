// SPDX-License-Identifier: MIT
#include "view/findings.h"
#include "os/host.h"
#include "os/memory.h"
#include "view/cpu.h"
#include "view/text.h"

#include <stdarg.h>
#include <sys/utsname.h>

struct checks checks_for_cpu(int number)
{
	struct host host = host_describe(NULL, number == ANY_CPU ? last_allowed_cpu() : number);
	struct checks checks = { .cpu = *host.cpus };

	free(host.cpus);
	return checks;
}

void add_check(struct checks *checks, const char *name, enum grade grade, const char *format, ...)
{
	struct check check = { format_text("%s", name), grade, NULL, NULL };
	va_list arguments;

	va_start(arguments, format);
	check.text = vformat_text(format, arguments);
	va_end(arguments);
	push(checks->list, checks->count, check);
}

void suggest_fix(struct checks *checks, const char *format, ...)
{
	struct check *last = &checks->list[checks->count - 1];
	va_list arguments;

	va_start(arguments, format);
	last->fix = last->grade == GOOD ? NULL : vformat_text(format, arguments);
	va_end(arguments);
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
		free(check->name);
		free(check->text);
		free(check->fix);
	}
	if (json)
		json_close(json);
	free(checks->list);
	return status;
}
