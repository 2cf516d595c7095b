// SPDX-License-Identifier: MIT
/* Usage: stream read|write MIB   Touches each line of so much memory once. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	size_t size = argc == 3 ? strtoul(argv[2], NULL, 10) << 20 : 0;
	volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		return 2;
	for (size_t at = 0, writes = !strcmp(argv[1], "write"); at < size; at += 64)
		if (writes)
			memory[at] = 1;
		else
			(void)memory[at];
	return 0;
}
