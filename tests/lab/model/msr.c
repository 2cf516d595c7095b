// SPDX-License-Identifier: GPL-2.0-or-later
/* Which MSRs exist, and which of their bits may be written. */
#include "model.h"

enum access { PLAIN, READ_ONLY, COUNTER, SIGN_EXTENDED, CLEARS, SETS, STUCK };

struct target {
	uint64_t *value; /* NULL: the address is the PMU's, but this CPU lacks the register */
	uint64_t writable;
	enum access access;
	struct counter *counter;
	uint64_t ignored;
};

static struct target provided(bool exists, struct target target)
{
	return exists ? target : (struct target){ 0 };
}

static struct target count_of(struct pmu *pmu, bool fixed, unsigned int n, enum access access)
{
	struct counter *counter = &pmu->counters[fixed ? MAX_GP + n % MAX_FIXED : n % MAX_GP];

	return provided((fixed ? pmu->type->fixed : pmu->type->gp) & BIT(n),
			(struct target){ &counter->count,
					 access == COUNTER ? counter_mask() : UINT64_MAX, access,
					 .counter = counter });
}

static bool has_any_thread(void)
{
	return profile.version == 3 || profile.version == 4;
}

static struct target select_of(struct pmu *pmu, unsigned int n)
{
	uint64_t writable = 0xffdfffff;

	if (is_amd())
		writable = 0x30fffd7ffff;
	else if (has_any_thread())
		writable |= BIT(21);
	else if (profile.version >= 6)
		writable |= BIT(36) | 0xffULL << 40;
	return provided(pmu->type->gp & BIT(n), (struct target){ .value = &pmu->select[n % MAX_GP],
								 .writable = writable,
								 .ignored = profile.ignored });
}

static uint64_t fixed_control_bits(const struct core_type *type)
{
	uint64_t bits = 0;

	for (int n = 0; n < MAX_FIXED; n++)
		if (type->fixed & BIT(n))
			bits |= (has_any_thread() ? 0xfULL : 0xbULL) << 4 * n;
	return bits;
}

static struct target extra_register(struct pmu *pmu, int which)
{
	enum core_kind kind = pmu->type->kind;
	bool atom = kind == CORE_GRACEMONT || kind == CORE_SKYMONT;
	uint64_t writable = atom		     ? 0x800ff3ffffffffff :
			    kind == CORE_LION_COVE   ? 0xfffffffffff :
			    kind == CORE_GOLDEN_COVE ? 0x3fffffffff :
						       0x3fffff8fff;

	if (which == LOAD_LATENCY)
		writable = 0xffff;
	if (which == FRONTEND)
		writable = kind == CORE_SKYLAKE ? 0x7fff17 : 0x7fff1f;
	return provided(kind > CORE_ARCH && !(atom && which == FRONTEND),
			(struct target){ .value = &pmu->extra[which], .writable = writable });
}

static struct target v6_register(struct pmu *pmu, unsigned int offset)
{
	unsigned int n = offset % 0x80 / 4;

	if (offset % 4 == 0)
		return count_of(pmu, offset >= 0x80, n, COUNTER);
	return provided(offset % 4 == 1 && offset < 0x80, select_of(pmu, n));
}

#define REGISTER(field, bits, how) \
	((struct target){ .value = &pmu->field, .writable = (bits), .access = (how) })

static bool find_intel(struct pmu *pmu, uint32_t msr, struct target *t)
{
	static uint64_t capabilities = BIT(13); /* full-width writes */
	uint64_t counters = pmu->type->gp | pmu->type->fixed << 32;
	uint64_t other_status = profile.version >= 4 ? 0xfc8ULL << 52 : 3ULL << 62;

	switch (msr) {
	case 0xc1 ... 0xca:
		*t = provided(msr < 0xc9, count_of(pmu, false, msr - 0xc1, SIGN_EXTENDED));
		break;
	case 0x4c1 ... 0x4ca:
		*t = provided(profile.full_width && msr < 0x4c9,
			      count_of(pmu, false, msr - 0x4c1, COUNTER));
		break;
	case 0x186 ... 0x18f:
		*t = provided(msr < 0x18e, select_of(pmu, msr - 0x186));
		break;
	case 0x309 ... 0x310:
		*t = provided(msr < 0x30d, count_of(pmu, true, msr - 0x309, COUNTER));
		break;
	case 0x1900 ... 0x19ff:
		*t = provided(profile.version >= 6, v6_register(pmu, msr - 0x1900));
		break;
	case 0x345:
		*t = provided(profile.full_width,
			      (struct target){ .value = &capabilities, .access = READ_ONLY });
		break;
	case 0x38d:
		*t = REGISTER(fixed_control, fixed_control_bits(pmu->type), PLAIN);
		break;
	case 0x38e:
		*t = REGISTER(status, 0, READ_ONLY);
		break;
	case 0x38f:
		/*
		 * A core that counts slots has a bit for its metrics, which Linux 6.1 always sets.
		 */
		*t = REGISTER(global_control, counters | (counters >> 35 & 1) << 48, PLAIN);
		break;
	case 0x390:
		*t = REGISTER(status, counters | other_status, CLEARS);
		break;
	case 0x391:
		*t = provided(profile.version >= 4, REGISTER(status, counters, SETS));
		break;
	case 0x1a6 ... 0x1a7:
		*t = extra_register(pmu, OFFCORE_0 + (int)(msr - 0x1a6));
		break;
	case 0x3f6 ... 0x3f7:
		*t = extra_register(pmu, LOAD_LATENCY + (int)(msr - 0x3f6));
		break;
	case 0x10f:
		*t = provided(profile.force_abort, REGISTER(force_abort, 1, PLAIN));
		break;
	case 0x329:
	case 0x3e0 ... 0x3e3:
		*t = (struct target){ 0 };
		break;
	default:
		return false;
	}
	*t = provided(!is_amd() && pmu->type->kind != CORE_NONE, *t);
	return true;
}

static bool find_amd(struct pmu *pmu, uint32_t msr, struct target *t)
{
	bool v2 = profile.version >= 2;

	switch (msr) {
	case 0xc0010000 ... 0xc0010003:
		*t = select_of(pmu, msr % 4);
		break;
	case 0xc0010004 ... 0xc0010007:
		*t = count_of(pmu, false, msr % 4, COUNTER);
		break;
	case 0xc0010200 ... 0xc001021f:
		*t = provided(profile.version >= 1,
			      msr % 2 ? count_of(pmu, false, msr % 32 / 2, COUNTER) :
					select_of(pmu, msr % 32 / 2));
		break;
	case 0xc0000300:
		*t = provided(v2, REGISTER(status, 0, READ_ONLY));
		break;
	case 0xc0000301:
		*t = provided(v2, REGISTER(global_control, pmu->type->gp, PLAIN));
		break;
	case 0xc0000302:
		/* perf acknowledges with the complement of what it left unhandled. */
		*t = provided(v2, REGISTER(status, UINT64_MAX, CLEARS));
		break;
	case 0xc0011029:
		*t = REGISTER(decode_config, UINT64_MAX, profile.weak_lfence ? STUCK : PLAIN);
		break;
	default:
		return false;
	}
	*t = provided(is_amd(), *t);
	return true;
}

static enum msr_result find(struct pmu *pmu, uint32_t msr, struct target *target)
{
	if (!find_intel(pmu, msr, target) && !find_amd(pmu, msr, target))
		return MSR_NOT_OURS;
	if (!target->value)
		return MSR_MISSING;
	pmu_settle(pmu);
	return MSR_DONE;
}

enum msr_result msr_read(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	struct target target;
	enum msr_result result = find(pmu, msr, &target);

	if (result == MSR_NOT_OURS)
		return uncore_msr_read(pmu->cpu, msr, value);
	if (result == MSR_DONE)
		*value = target.access == CLEARS || target.access == SETS ? 0 : *target.value;
	return result;
}

enum msr_result msr_write(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	struct target target;
	enum msr_result result = find(pmu, msr, &target);
	const struct counter *counter;

	if (result == MSR_NOT_OURS)
		return uncore_msr_write(pmu->cpu, msr, value);
	if (result != MSR_DONE)
		return result;
	if (target.access == READ_ONLY || value & ~target.writable)
		return MSR_RESERVED_BITS;

	/* perf, which alone asks for interrupts, reloads a running counter, and tests wrap one. */
	counter = target.counter;
	if (counter && !is_amd() && !counter->interrupts && counter_mask() - value > BIT(16) &&
	    (counter->counts[USER] || counter->counts[KERNEL]))
		violation(pmu->cpu, "counter MSR %#x was written while it was enabled", msr);

	if (target.access == CLEARS)
		*target.value &= ~value;
	else if (target.access == SETS)
		*target.value |= value;
	else if (target.access == SIGN_EXTENDED)
		*target.value = (uint64_t)(int32_t)value & counter_mask();
	else if (target.access != STUCK)
		*target.value = value & ~target.ignored;
	pmu_reconfigure(pmu);
	return MSR_DONE;
}
