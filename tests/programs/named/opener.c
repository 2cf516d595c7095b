// SPDX-License-Identifier: MIT
/*
 * Usage: opener [--daemon] LIBRARY...   Opens each library, and calls its shared_name() once.
 * As a daemon, it then forks, and the child calls again for each byte of its input and echoes it.
 */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int is_daemon = argc > 1 && !strcmp(argv[1], "--daemon");
	int (*function)(int) = NULL;
	char byte;

	for (int i = 1 + is_daemon; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		function = library ? (int (*)(int))dlsym(library, "shared_name") : NULL;
		if (!function)
			return 1;
		function(i);
	}
	if (!is_daemon || !function || fork())
		return 0;
	while (read(STDIN_FILENO, &byte, 1) == 1) {
		function(byte);
		if (write(STDOUT_FILENO, &byte, 1) != 1)
			return 1;
	}
	return 0;
}
