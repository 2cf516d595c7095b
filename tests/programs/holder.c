// SPDX-License-Identifier: MIT
/* Usage: holder COMMAND...   Runs it while a module session holds CPU 0. */
#include <err.h>
#include <rawpmu.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rawpmu_opts opts = { .size = sizeof(opts), .backend = "module", .pin = 1, .cpu = 0 };
	struct rawpmu_error error;
	cpu_set_t allowed;
	int status;

	if (argc < 2 || sched_getaffinity(0, sizeof(allowed), &allowed))
		errx(2, "a command is missing");
	if (!rawpmu_open("", &opts, &error))
		errx(125, "%s", error.text);
	if (!fork()) {
		sched_setaffinity(0, sizeof(allowed), &allowed);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 125;
}
