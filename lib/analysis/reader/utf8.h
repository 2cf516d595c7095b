/* SPDX-License-Identifier: MIT */
/* A capture's names are any bytes, but Arrow and JSON allow only UTF-8. */
#ifndef ANALYSIS_READER_UTF8_H
#define ANALYSIS_READER_UTF8_H

/* A copy in which each stray byte is written like \xff. The caller frees it. NULL: no memory. */
char *as_utf8(const char *text);

#endif
