// SPDX-License-Identifier: MIT
/*
 * Usage: spin MILLIONS [family | wait FIFO]   A loop of that many instructions, of which a tenth
 * are branches. A family runs it in a thread and a child too. One that waits starts when a writer
 * closes the FIFO.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long turns;

static void *spin(void *unused)
{
	long left = turns;

	__asm__ volatile("1: .rept 8\nnot %%eax\n.endr\ndec %0\njnz 1b"
			 : "+r"(left)
			 :
			 : "eax", "cc");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	char byte;

	turns = argc > 1 ? strtol(argv[1], NULL, 10) * 100000 : 1;
	if (argc == 4 && read(open(argv[3], O_RDONLY), &byte, 1) < 0)
		return 1;
	spin(NULL);
	if (argc != 3)
		return 0;
	if (!fork())
		_exit(!!spin(NULL));
	return pthread_create(&thread, NULL, spin, NULL) || pthread_join(thread, NULL) ||
	       wait(NULL) < 0;
}
