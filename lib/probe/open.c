// SPDX-License-Identifier: MIT
/*
 * The life of a session and its regions. The parts of the library use one another in one order:
 *
 *	recorder and bench  ->  session  ->  backends
 *
 * Closing must end the regions before their session, so it sits here, above them both.
 */
#include "probe/recorder/region.h"
#include "probe/session/session.h"

struct rawpmu *rawpmu_open(const char *events, const struct rawpmu_opts *opts,
			   struct rawpmu_error *error)
{
	return session_open(events, NULL, opts, error);
}

void rawpmu_close(struct rawpmu *pmu)
{
	struct session *session = session_of(pmu);

	if (!session)
		return;
	regions_close(session);
	session_close(session);
}
