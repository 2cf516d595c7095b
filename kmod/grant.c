// SPDX-License-Identifier: GPL-2.0
/*
 * Allowing rdpmc. The kernel sets CR4.PCE for an address space that has a perf event mapped, so the
 * device's mapping is reported to perf as a mapping of the session's token event.
 */
#include <linux/completion.h>
#include <linux/cpu.h>
#include <linux/kthread.h>

#include "compat.h"
#include "session.h"

#define WORKER_TIMEOUT (3 * HZ)

static atomic_t *grants_of(struct mm_struct *mm)
{
	return &mm->context.perf_rdpmc_allowed;
}

static bool grant(struct rawpmu_session *session)
{
	int before = atomic_read(grants_of(session->mm));

	/* This does nothing if the sysfs rdpmc setting was 0 when the token was made. */
	session->token->pmu->event_mapped(session->token, session->mm);
	if (atomic_read(grants_of(session->mm)) == before)
		return false;
	session->mappings++;
	return true;
}

static void mapping_open(struct vm_area_struct *vma)
{
	struct rawpmu_session *session = vma->vm_private_data;

	if (!session)
		return;
	/* mremap() opens the new mapping, and then closes the old one. */
	if (vma->vm_mm == session->mm) {
		grant(session);
		return;
	}
	/* fork() has copied the count of grants, and none of them is the child's. */
	atomic_set(grants_of(vma->vm_mm), 0);
	vma->vm_private_data = NULL;
}

static void mapping_close(struct vm_area_struct *vma)
{
	struct rawpmu_session *session = vma->vm_private_data;

	if (!session)
		return;
	session->token->pmu->event_unmapped(session->token, vma->vm_mm);
	/* The mapping pins the file, whose release waits for this work. */
	if (!--session->mappings)
		queue_work(system_long_wq, &session->end_work);
}

static const struct vm_operations_struct mapping_operations = {
	.open = mapping_open,
	.close = mapping_close,
};

int rawpmu_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct rawpmu_session *session = file->private_data;
	/* Pairs with rawpmu_claim(). */
	struct mm_struct *owner = smp_load_acquire(&session->mm);
	int err;

	if (owner && owner != vma->vm_mm)
		return -EPERM;
	/* One page cannot be split, so opens and closes stay in pairs. */
	if (!owner || session->granted || vma->vm_pgoff || vma_pages(vma) != 1)
		return -EINVAL;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;

	/* Not VM_DONTCOPY: mapping_open() is the only chance to take the grant from a child. */
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP | VM_IO);
	err = remap_pfn_range(vma, vma->vm_start, page_to_pfn(session->page), PAGE_SIZE,
			      vma->vm_page_prot);
	if (err)
		return err;
	if (!grant(session))
		return -EOPNOTSUPP;
	vma->vm_private_data = session;
	vma->vm_ops = &mapping_operations;
	WRITE_ONCE(session->granted, true);
	return 0;
}

struct settling {
	struct work_struct work;
	struct completion done;
	struct mm_struct *mm;
};

static void switch_to_granted_mm(struct work_struct *work)
{
	struct settling *settling = container_of(work, struct settling, work);

	/* The worker may be borrowing that very address space, and then nothing would switch. */
	preempt_disable();
	leave_mm();
	preempt_enable();
	kthread_use_mm(settling->mm);
	kthread_unuse_mm(settling->mm);
	complete(&settling->done);
}

/*
 * The next switch to an address space that may use rdpmc zeroes every counter that perf has used on
 * that CPU. Make it happen now, and not in the middle of a measurement.
 */
int rawpmu_settle_grant(struct rawpmu_session *session, struct rawpmu_refusal *refusal)
{
	struct settling settling = { .mm = current->mm };
	long left = 0;
	bool online;

	if (session->settled)
		return 0;
	INIT_WORK_ONSTACK(&settling.work, switch_to_granted_mm);
	init_completion(&settling.done);

	cpus_read_lock();
	online = cpu_online(session->cpu);
	if (online)
		queue_work_on(session->cpu, system_highpri_wq, &settling.work);
	cpus_read_unlock();
	if (online)
		left = wait_for_completion_killable_timeout(&settling.done, WORKER_TIMEOUT);
	cancel_work_sync(&settling.work);
	destroy_work_on_stack(&settling.work);

	if (!online)
		return rawpmu_refuse(refusal, RAWPMU_REFUSED_LOST, 0, -ENODEV);
	if (!left)
		return rawpmu_refuse(refusal, RAWPMU_REFUSED_STARVED, 0, -ETIMEDOUT);
	session->settled = left > 0;
	return session->settled ? 0 : -EINTR;
}
