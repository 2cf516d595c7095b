/* SPDX-License-Identifier: MIT */
/* For RAWPMU_OUT_OF_LINE, which leaves the probes as calls. Include <rawpmu.h>, not this. */
#ifndef RAWPMU_CALLS_H
#define RAWPMU_CALLS_H

/*
 * The dynamic linker may look a function up only at its first call, which for these is inside the
 * measured window. So each is called once when the program is loaded, and does nothing.
 */
__attribute__((__constructor__, __cold__)) static void rawpmu_bind_(void)
{
	struct rawpmu_span span;

	rawpmu_begin(NULL, &span);
	rawpmu_end(NULL, &span);
	rawpmu_read(NULL, 0);
	rawpmu_mark(NULL);
	rawpmu_set(NULL, 0, 0);
	rawpmu_arrived(NULL, 0);
	rawpmu_leave(NULL, 0);
	rawpmu_guard_leave_(NULL, 0, 0);
}

#endif
