// SPDX-License-Identifier: MIT
/*
 * Wraps a stream in the capsule that Python's Arrow libraries take. The package cannot do this with
 * ctypes: a capsule may be freed while an exception is raised, which a ctypes callback would lose.
 */
#include "common/support/base.h"

#include <rawpmu/analysis.h>
#include <stdlib.h>

#define CAPSULE_NAME "arrow_array_stream"

/* From Python's stable ABI. They are weak, so that other programs need no Python. */
#pragma GCC visibility push(default)
void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule))
	__attribute__((weak));
void *PyCapsule_GetPointer(void *capsule, const char *name) __attribute__((weak));
void *PyErr_NoMemory(void) __attribute__((weak));
void PyErr_SetString(void *type, const char *text) __attribute__((weak));
extern void *PyExc_ValueError __attribute__((weak));

/* Returns a new capsule, or NULL with Python's exception set. The caller holds the GIL. */
void *rawpmu_passes_capsule_(struct rawpmu_passes *passes);
#pragma GCC visibility pop

/* A consumer that has taken the stream has marked this copy as released. */
static void free_stream(struct ArrowArrayStream *stream)
{
	if (stream->release)
		stream->release(stream);
	free(stream);
}

static void destroy_capsule(void *capsule)
{
	free_stream(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

void *rawpmu_passes_capsule_(struct rawpmu_passes *passes)
{
	struct ArrowArrayStream *stream = calloc(1, sizeof(*stream));
	struct rawpmu_error error;
	void *capsule = NULL;

	if (!stream)
		return PyErr_NoMemory();
	if (rawpmu_passes_stream(passes, stream, &error))
		PyErr_SetString(PyExc_ValueError, error.text);
	else
		capsule = PyCapsule_New(stream, CAPSULE_NAME, destroy_capsule);
	if (!capsule)
		free_stream(stream);
	return capsule;
}
