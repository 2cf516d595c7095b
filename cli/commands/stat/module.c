// SPDX-License-Identifier: MIT
/* Counting a CPU with the module. Reading often enough extends its counters to any length. */
#include "probe/session/session.h"
#include "commands/stat/stat.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROTATION 0.01
#define LONGEST_BETWEEN_READS 10.0
#define READS_IN_A_WRAP 8

bool module_claim(struct stat_job *job, struct target *t)
{
	struct cpu cpu = t->kind->catalog.cpu;
	struct rawpmu_error error;

	cpu.number = t->cpu;
	t->device = device_claim(&cpu, &t->placed, &t->claim, &error);
	if (t->device >= 0 && !device_map(t->device, &t->page, &error))
		return true;
	add_note(job, "module passed over: %s", error.text);
	module_release(t);
	return false;
}

void module_release(struct target *t)
{
	if (t->page)
		munmap(t->page, getpagesize());
	if (t->device >= 0)
		close(t->device);
	t->page = NULL;
	t->device = -1;
}

static bool take_reading(struct stat_job *job, struct target *t, struct rawpmu_read *read)
{
	*read = (struct rawpmu_read){ .size = sizeof(*read) };
	t->asked_at = seconds_now();
	if (!t->lost && ioctl(t->device, RAWPMU_IOC_READ, read)) {
		add_note(
			job,
			"CPU %d was lost to hotplug, suspend or a pinned perf event; the time after "
			"that was not counted",
			t->cpu);
		t->lost = true;
	}
	return !t->lost;
}

/* AMD's cycles counter is not reset by programming, so every pass starts with a reading. */
void module_start(struct stat_job *job, struct target *t, unsigned int pass)
{
	struct rawpmu_error error;
	struct rawpmu_read read;

	t->pass = pass;
	if (!t->lost &&
	    device_program(t->device, &t->claim, &t->placed, t->assignments, pass, &t->program,
			   t->entries, &error) &&
	    error.code != ENODEV)
		die_of(&error);
	if (take_reading(job, t, &read))
		__builtin_memcpy(t->last, read.values, sizeof(t->last));
	t->read_at = seconds_now();
	t->counting = true;
}

/* The fewest seconds in which a counter could come round to the same value. */
static double quickest_wrap(const struct target *t)
{
	uint64_t mask = UINT64_MAX;

	for (unsigned int i = 0; i < t->program.count; i++)
		mask = MIN(mask, width_mask(t->program.counters[i].width));
	return (double)mask / MOST_PER_TICK / ((double)t->claim.tsc_khz * 1e3);
}

double module_read(struct stat_job *job, struct target *t, bool rotate)
{
	struct rawpmu_read read;
	double since = t->asked_at;
	bool valid = take_reading(job, t, &read);
	double now = seconds_now(), ns = (now - t->read_at) * 1e9;
	bool late = valid && now - since > quickest_wrap(t);

	if (late)
		add_note(job,
			 "warning: stat was held up for so long that a counter of CPU %d may have "
			 "wrapped unseen; that time was not counted",
			 t->cpu);
	t->late |= late;
	for (size_t i = 0; i < t->placed.count; i++) {
		struct tally *tally = &t->tallies[t->positions[i]];
		int entry = t->entries[i];

		tally->enabled += entry >= 0 || !job->exact ? ns : 0;
		if (entry < 0 || !valid)
			continue;
		if (!late) {
			tally->count += (double)((read.values[entry] - t->last[entry]) &
						 width_mask(t->program.counters[entry].width));
			tally->running += ns;
		}
		t->last[entry] = read.values[entry];
	}
	t->read_at = now;
	if (job->exact || t->passes < 2)
		return MIN(quickest_wrap(t) / READS_IN_A_WRAP, LONGEST_BETWEEN_READS);
	if (rotate)
		module_start(job, t, (t->pass + 1) % t->passes);
	/* The program ran on while the counters were being changed. */
	for (size_t i = 0; i < t->placed.count; i++)
		t->tallies[t->positions[i]].enabled += (t->read_at - now) * 1e9;
	return ROTATION;
}
