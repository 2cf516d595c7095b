/* SPDX-License-Identifier: MIT */
/* What is behind the public handle of a selection of passes. */
#ifndef ANALYSIS_READER_HANDLE_H
#define ANALYSIS_READER_HANDLE_H

#include "analysis/query/view.h"
#include "analysis/sheet/sheet.h"

#include <pthread.h>
#include <rawpmu/analysis.h>

struct rawpmu_passes {
	struct rawpmu_passes_opts opts; /* Its texts are copies, as the paths are. */
	char **paths;
	size_t path_count;
	struct query query;
	struct capture capture;
	struct capture_view view;
	bool has_capture, has_view;
	struct sheet sheet; /* Its headings are valid UTF-8. */
	char *description;

	pid_t opener;
	_Atomic size_t holders; /* The caller, and each stream. */
	pthread_mutex_t reading; /* Reading changes the capture's caches, so streams take turns. */
};

#endif
