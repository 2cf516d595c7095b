// SPDX-License-Identifier: GPL-2.0
/* What rdpmc cannot give: another CPU's counters, and the count of SMIs. */
#include <linux/smp.h>

#include "compat.h"
#include "session.h"

/* On the claimed CPU. */
void rawpmu_count_smis(struct rawpmu_session *session)
{
	struct rawpmu_page *page = page_address(session->page);
	u64 count;

	if (session->pmu.smi_count && !rdmsrq_safe(session->pmu.smi_count, &count))
		WRITE_ONCE(page->smi_count, count);
}

struct reading {
	struct rawpmu_session *session;
	struct rawpmu_read *read;
	int err;
};

static void read_here(void *data)
{
	struct reading *call = data;
	struct rawpmu_session *session = call->session;
	unsigned int i;

	if (!rawpmu_check_claim(session))
		return;
	call->err = 0;
	for (i = 0; i < session->entries; i++)
		if (rdmsrq_safe(session->count_msrs[i], &call->read->values[i]))
			call->err = rawpmu_refuse(&call->read->refusal, RAWPMU_REFUSED_MSR,
						  session->count_msrs[i], -EIO);
	rawpmu_count_smis(session);
}

int rawpmu_read(struct rawpmu_session *session, struct rawpmu_read *read)
{
	struct reading call = { session, read, -ENODEV };

	if (read->padding)
		return rawpmu_refuse(&read->refusal, RAWPMU_REFUSED_MALFORMED, 0, -EINVAL);
	if (session->stage != RAWPMU_CLAIMED)
		return rawpmu_refuse(&read->refusal, RAWPMU_REFUSED_ORDER, 0, -EINVAL);
	memset(read->values, 0, sizeof(read->values));
	if (!(atomic64_read(session->word) & RAWPMU_WORD_LOST))
		smp_call_function_single(session->cpu, read_here, &call, true);
	if (call.err == -ENODEV)
		return rawpmu_refuse(&read->refusal, RAWPMU_REFUSED_LOST, 0, -ENODEV);
	return call.err;
}
