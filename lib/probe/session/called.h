/* SPDX-License-Identifier: MIT */
/* The exported probes under other names, so that the inline definitions do not replace them. */
#ifndef PROBE_SESSION_CALLED_H
#define PROBE_SESSION_CALLED_H

#include <rawpmu.h>

/* Only the assembler knows of the alias. Given an asm label, clang would inline the probe. */
#define CALLED_PROBE(name)                               \
	__asm__(".set called_" #name ", rawpmu_" #name); \
	__attribute__((visibility("default"))) __typeof__(rawpmu_##name) called_##name

CALLED_PROBE(begin);
CALLED_PROBE(end);
CALLED_PROBE(enter);
CALLED_PROBE(mark);
CALLED_PROBE(leave);

#endif
