// SPDX-License-Identifier: MIT
/* Preloaded, this has every other sleep end with no context switch, as on a CPU that is held up. */
#include <dlfcn.h>
#include <unistd.h>

int usleep(useconds_t microseconds)
{
	int (*real)(useconds_t) = dlsym(RTLD_NEXT, "usleep");
	static unsigned int calls;

	return calls++ % 2 ? real(microseconds) : 0;
}
