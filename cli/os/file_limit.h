/* SPDX-License-Identifier: MIT */
/* The limit on open files: each ring and each perf event takes one. */
#ifndef CLI_OS_FILE_LIMIT_H
#define CLI_OS_FILE_LIMIT_H

/* Raises the limit as far as it may go. A child that is started later inherits that. */
void allow_many_files(void);

#endif
