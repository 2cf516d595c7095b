/* SPDX-License-Identifier: MIT */
/* Why no sample fell in any pass. */
#ifndef ANALYSIS_PROFILE_MISMATCH_H
#define ANALYSIS_PROFILE_MISMATCH_H

#include "analysis/capture/stream.h"
#include "analysis/profile/perf_data.h"

/* The passes of one stream. The times are nanoseconds on perf's clock. */
struct stream_extent {
	const struct stream *stream; /* NULL if none of its passes was wanted */
	uint64_t first, last;
	double inside; /* the passes' total length */
};

enum mismatch_kind {
	MISMATCH_NONE, /* Some sample fell in a pass, or there are no samples at all. */
	MISMATCH_TOO_BRIEF, /* The passes are too short in all for a sample to be likely. */
	MISMATCH_UNRANKED, /* No pass has the count of cycles that a tail is chosen by. */
	MISMATCH_TIME, /* The samples all come before the passes, or all after. */
	MISMATCH_NAMESPACE, /* The program was sampled under another process id. */
	MISMATCH_PROCESS,
	MISMATCH_THREAD,
	MISMATCH_BETWEEN, /* The thread's samples all fell between its passes. */
};

struct mismatch {
	enum mismatch_kind kind;
	uint64_t pid, tid; /* of the thread that spent the longest in passes */
	uint32_t sampled_pid; /* for MISMATCH_NAMESPACE */
	double inside_ns; /* the length of all the passes */
	double interval_ns; /* the usual time from one sample to the next */
	double gap_ns; /* for MISMATCH_TIME: how long after the passes; negative if before */
};

/* Call it only if no sample fell in a pass of the @count streams. Returns 0 or -ENOMEM. */
int find_mismatch(const struct perf_data *data, const struct stream_extent *extents, size_t count,
		  struct mismatch *mismatch);

#endif
