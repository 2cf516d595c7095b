/* SPDX-License-Identifier: MIT */
/* The CPUs on which a command can work hard without disturbing a measurement. */
#ifndef CLI_OS_SPARE_CPUS_H
#define CLI_OS_SPARE_CPUS_H

/* Keeps this process to them, and returns how many threads it should use; at least 1. */
unsigned int use_spare_cpus(void);

#endif
