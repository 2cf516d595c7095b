/* SPDX-License-Identifier: MIT */
/* Declares an exported probe as called_NAME, so that its inline definition does not replace it. */
#ifndef PROBE_SESSION_CALLED_H
#define PROBE_SESSION_CALLED_H

#include <rawpmu.h>

/* Only the assembler knows of the alias. Given an asm label, clang would inline the probe. */
#define CALLED_PROBE(name)                               \
	__asm__(".set called_" #name ", rawpmu_" #name); \
	__attribute__((visibility("default"))) __typeof__(rawpmu_##name) called_##name

#endif
