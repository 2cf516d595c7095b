/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. The rest of the module uses the newest spelling. */
#ifndef RAWPMU_COMPAT_H
#define RAWPMU_COMPAT_H

#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <asm/msr.h>

#include "probes.h"

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifdef HAVE_COMMON_FAULT_EVENTS
#define FAULT_EVENTS_HEADER "trace/events/exceptions.h"
#else
#define FAULT_EVENTS_HEADER "asm/trace/exceptions.h"
#endif

#ifndef HAVE_RDMSRQ
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifdef HAVE_LEAVE_MM_CPU
#undef leave_mm
#define leave_mm() leave_mm(smp_processor_id())
#endif

#endif
