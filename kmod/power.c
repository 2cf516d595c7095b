// SPDX-License-Identifier: GPL-2.0
/* Hotplug, suspend and reboot end every claim that they touch, and leave its counters stopped. */
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/smp.h>
#include <linux/suspend.h>

#include "session.h"

bool rawpmu_going_down;
static enum cpuhp_state hotplug_state;

static void lose_this_cpu(void *unused)
{
	rawpmu_lose(this_cpu_read(rawpmu_owner));
}

/* On that CPU, before perf's own callback, which detaches the placeholder for good. */
static int on_cpu_offline(unsigned int cpu)
{
	return smp_call_function_single(cpu, lose_this_cpu, NULL, true);
}

static void lose_every_cpu(void)
{
	WRITE_ONCE(rawpmu_going_down, true);
	on_each_cpu(lose_this_cpu, NULL, true);
}

/* Counters do not survive a suspend, and the boot CPU gets no hotplug callback. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
	    event == PM_RESTORE_PREPARE)
		lose_every_cpu();
	else
		WRITE_ONCE(rawpmu_going_down, false);
	return NOTIFY_OK;
}

/* A kernel that kexec starts with every counter running gives up its PMU. */
static int on_reboot(struct notifier_block *block, unsigned long event, void *unused)
{
	lose_every_cpu();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };
static struct notifier_block reboot_notifier = { .notifier_call = on_reboot };

int __init rawpmu_power_init(void)
{
	int err = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "rawpmu:online", NULL,
					    on_cpu_offline);

	if (err < 0)
		return err;
	hotplug_state = err;
	err = register_pm_notifier(&power_notifier);
	if (err)
		goto remove_hotplug;
	err = register_reboot_notifier(&reboot_notifier);
	if (err)
		goto unregister_power;
	return 0;

unregister_power:
	unregister_pm_notifier(&power_notifier);
remove_hotplug:
	cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

void rawpmu_power_exit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
