/* SPDX-License-Identifier: MIT */
/* A function as the user names it: NAME[@LIBRARY]. */
#ifndef ANALYSIS_FUNCTIONS_SPEC_H
#define ANALYSIS_FUNCTIONS_SPEC_H

#include "common/support/base.h"

#include <sys/stat.h>

struct function_spec {
	char *text, *name;
	char *library; /* or NULL */
	bool is_address;
	uint64_t address;
	/* A file that the caller knows the spec to mean, by whatever name. Inode 0 is none. */
	dev_t device;
	ino_t inode;
};

int spec_parse(struct function_spec *spec, const char *text, struct rawpmu_error *error);
void spec_free(struct function_spec *spec);

/* Whether the spec's library is this path, its file name, or a stem such as libc or c. */
bool spec_names_path(const struct function_spec *spec, const char *path);

static inline bool spec_means_file(const struct function_spec *spec, const struct stat *status)
{
	return spec->inode && spec->inode == status->st_ino && spec->device == status->st_dev;
}

#endif
