// SPDX-License-Identifier: MIT
#include "probe/recorder/describe.h"
#include "common/cpu/pins.h"
#include "common/cpu/tsc.h"
#include "common/support/affinity.h"
#include "common/support/file.h"
#include "common/support/text.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The rest of a description is far smaller than the other half of what readers accept. */
enum { NOTES_MAX_BYTES = DESCRIPTION_MAX_BYTES / 2 };

#define put(out, ...) (fprintf(out, __VA_ARGS__), fputc(0, out))

/* Prints the build ID of the first object that dl_iterate_phdr() offers, which is the program. */
static int print_build_id(struct dl_phdr_info *object, size_t size, void *out)
{
	(void)size;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		const unsigned char *at =
			(const unsigned char *)(object->dlpi_addr + segment->p_vaddr);
		const unsigned char *end = at + segment->p_memsz;

		while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
			const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
			const unsigned char *value =
				at + sizeof(*note) + (note->n_namesz + 3) / 4 * 4;

			at = value + (note->n_descsz + 3) / 4 * 4;
			if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof("GNU") ||
			    at > end)
				continue;
			for (size_t i = 0; i < note->n_descsz; i++)
				fprintf(out, "%02x", value[i]);
			return 1;
		}
	}
	return 1;
}

/* The kernel makes the TSC its clock source only while it finds the CPUs' TSCs in step. */
static void put_clock(FILE *out)
{
	struct moment now = tsc_moment(CLOCK_REALTIME);
	char source[32];

	read_setting(source, sizeof(source),
		     "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	put(out, "start.tsc=%" PRIu64, now.ticks);
	put(out, "start.unix_ns=%" PRIu64, now.ns);
	put(out, "start.uncertainty=%" PRIu64, now.uncertainty);
	put(out, "clocksource=%s", trim(source));
}

static void put_process(FILE *out)
{
	char thread[THREAD_NAME_BYTES] = "";
	struct utsname host;

	uname(&host);
	prctl(PR_GET_NAME, thread);
	put(out, "program=%.*s", NAME_MAX, program_invocation_short_name);
	fputs("build_id=", out);
	dl_iterate_phdr(print_build_id, out);
	fputc(0, out);
	put(out, "pid=%d", getpid());
	put(out, "tid=%ld", syscall(SYS_gettid));
	put(out, "thread=%s", thread);
	put(out, "kernel=%s", host.release);
	put(out, "library=" RAWPMU_VERSION);
}

/* sysfs has the microcode's version only where the kernel can load one. */
static void put_microcode(FILE *out, int cpu)
{
	char line[256];
	FILE *info = NULL;

	if (!read_setting(line, sizeof(line), "/sys/devices/system/cpu/cpu%d/microcode/version",
			  cpu))
		info = fopen("/proc/cpuinfo", "re");
	for (int lines = 0; info && !has_prefix(line, "microcode"); lines++) {
		if (lines == 16 || !fgets(line, sizeof(line), info)) {
			*line = 0;
			break;
		}
	}
	if (info)
		fclose(info);
	put(out, "microcode=%s", trim(strchr(line, ':') ? strchr(line, ':') + 1 : line));
}

static void put_cpu(FILE *out, const struct session *s)
{
	const struct cpu *cpu = &s->catalog.cpu;

	put(out, "cpu=%d", cpu->number);
	put(out, "cpu.pinned=%d", count_allowed_cpus() == 1);
	put(out, "cpu.vendor=%s", cpu->vendor);
	put(out, "cpu.brand=%s", cpu->brand);
	put(out, "cpu.family=%u", cpu->family);
	put(out, "cpu.model=%u", cpu->model);
	put(out, "cpu.stepping=%u", cpu->stepping);
	put(out, "cpu.core_type=%s", cpu->hybrid ? cpu->unit : "");
	put(out, "cpu.smt=%d", cpu->smt);
	put_microcode(out, cpu->number);
	put(out, "pmu=%s",
	    cpu->emulated      ? "emulated" :
	    !s->counters.count ? "none" :
	    cpu->hypervisor    ? "virtual" :
				 "physical");
}

static void put_events(FILE *out, const struct session *s)
{
	for (size_t i = 0; i < s->events.count; i++) {
		const struct event *event = &s->events.events[i];

		put(out, "event=%s", event->name);
		put(out, "event.native=%s", event->native);
		put(out, "event.config=0x%" PRIx64, event->config);
		put(out, "event.extra=0x%" PRIx64, event->extra_value);
		put(out, "event.modes=%s", modes_name(event->modes));
	}
}

static void put_parts(FILE *out, const char *key, const struct survey *survey, uint32_t parts)
{
	fprintf(out, "survey.%s=", key);
	for_each_bit(part, parts)
		fprintf(out, "%s%s", parts & (BIT(part) - 1) ? "," : "",
			survey_part_name(survey, part));
	fputc(0, out);
}

static void put_survey(FILE *out, const struct survey *survey)
{
	put(out, "survey.turn=%u", survey->turn);
	put(out, "survey.sets=%u", survey->sets);
	put_parts(out, "planned", survey, (BIT(survey->part_count) - 1) & ~survey->left_out);
	put_parts(out, "counted", survey, survey->counted);
	put_parts(out, "left_out", survey, survey->left_out);
}

static void put_costs(FILE *out, const struct region *region)
{
	fputs("costs=", out);
	for (int kind = 0; kind < PROBE_KINDS; kind++)
		for (int interval = 0; interval < INTERVALS; interval++)
			for (unsigned int q = 0; q <= counted_events(&region->layout); q++)
				fprintf(out, "%s%" PRId64, kind || interval || q ? " " : "",
					region->costs.of[kind][interval][q]);
	fputc(0, out);
}

static void put_notes(FILE *out, const char *notes)
{
	const char *last_line_end;

	if (strlen(notes) <= NOTES_MAX_BYTES) {
		put(out, "notes=%s", notes);
		return;
	}
	last_line_end = memrchr(notes, '\n', NOTES_MAX_BYTES);
	put(out, "notes=%.*sthe later notes are too long to record\n",
	    last_line_end ? (int)(last_line_end + 1 - notes) : 0, notes);
}

char *region_describe(const struct region *region, size_t *bytes)
{
	static const char *const fences[] = { "lfence", "none", "serialize" };
	const struct session *s = region->session;
	char *text = NULL;
	FILE *out = open_memstream(&text, bytes);
	bool failed;

	if (!out)
		return NULL;
	put(out, "region=%s", region->name);
	for (unsigned int i = 0; i < region->stage_count; i++)
		put(out, "stage=%s", region->stages[i]);
	for (unsigned int i = 0; i < region->value_count; i++)
		put(out, "value=%s", region->value_names[i]);
	if (region->opts.flags & RAWPMU_REGION_SAMPLE_BY_TAG)
		put(out, "sampling=tag");
	if (s->call_nothing)
		put(out, "probes=hook");
	put_events(out, s);
	if (s->survey.turn && s->counters.count)
		put_survey(out, &s->survey);
	put(out, "counters=%u", region->layout.counters);
	put(out, "mark_counters=%u", region->layout.mark_counters);
	put(out, "record_bytes=%u", record_bytes(&region->layout));
	put(out, "probe_kinds=%d", PROBE_KINDS);
	put_costs(out, region);
	put(out, "backend=%s", s->backend->name);
	put(out, "fence=%s", fences[s->fence]);
	put(out, "flags_known=%u", s->counters.flags_known);
	put(out, "tsc_khz=%" PRIu64, s->tsc_khz);
	put(out, "tsc_step=%" PRIu64, s->tsc_step);
	put_notes(out, notes_text(&s->notes));
	if (region->file.space.limit)
		put(out, "ring.limit=%s", region->file.space.limit);
	put_cpu(out, s);
	put_clock(out);
	put_process(out);
	failed = ferror(out);
	if (!fclose(out) && !failed)
		return text;
	free(text);
	return NULL;
}
