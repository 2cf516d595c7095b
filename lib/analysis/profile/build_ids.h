/* SPDX-License-Identifier: MIT */
/* Build ids: comparing them, and finding the copies that `perf record` keeps under them. */
#ifndef ANALYSIS_PROFILE_BUILD_IDS_H
#define ANALYSIS_PROFILE_BUILD_IDS_H

#include "analysis/profile/perf_data.h"
#include "common/support/buffer.h"

/* perf cuts a long id short, and older versions pad a short one with zeros. */
bool is_same_build_id(struct build_id recorded, struct build_id actual);
bool is_running_kernel(struct build_id id);
/* Adds the path of an id's entry in perf's build-id cache, and then @file. */
void add_cached_path(struct buffer *path, struct build_id id, const char *file);

#endif
