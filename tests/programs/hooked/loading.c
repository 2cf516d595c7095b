// SPDX-License-Identifier: MIT
#include "loading.h"
#include "modes.h"

#include <dlfcn.h>

void use_plugin(void)
{
	void *plugin = dlopen("libplugin.so", RTLD_LAZY);
	long (*plain)(long), (*indirect)(long);

	require(plugin);
	plain = (long (*)(long))dlsym(plugin, "plugin_plain");
	indirect = (long (*)(long))dlsym(plugin, "plugin_indirect");
	for (long i = 0; i < 2; i++)
		require(plain(i) == i + 1000 && indirect(i) == i + 2000);
	require(!dlclose(plugin) && !dlopen("libplugin.so", RTLD_LAZY | RTLD_NOLOAD));
}

MODE(plugins)
{
	while (number--)
		use_plugin();
}

MODE(plugins_after_a_call)
{
	call_work(1);
	plugins(number);
}
