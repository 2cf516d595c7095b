// SPDX-License-Identifier: MIT
/* Children, daemons and sandboxes. */
#include "loading.h"
#include "modes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILL_ON(call)                                          \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void await_success(pid_t child)
{
	int status;

	require(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void work_in_child(pid_t child, long times)
{
	if (!child) {
		call_work(times);
		_exit(0);
	}
	await_success(child);
}

MODE(forks)
{
	call_work(number);
	work_in_child(fork(), number + 1);
	work_in_child((pid_t)syscall(SYS_fork), number + 2);
	call_work(number);
}

HOOKED pid_t forking(void)
{
	pid_t child = fork();

	opaque(child);
	return child;
}

MODE(fork_inside)
{
	work_in_child(forking(), number);
	call_work(1);
}

/* Each fork comes just as two threads begin their sessions. */
MODE(forks_among_first_calls)
{
	while (number--) {
		pthread_t threads[2];

		for (int i = 0; i < 2; i++)
			require(!pthread_create(&threads[i], NULL, worker, (void *)1));
		usleep(number % 8 * 200);
		work_in_child(fork(), 1);
		for (int i = 0; i < 2; i++)
			pthread_join(threads[i], NULL);
	}
}

MODE(spawns)
{
	char *arguments[] = { program_invocation_name, "plain", "10", NULL };
	pid_t child;

	call_work(1);
	require(!posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ));
	await_success(child);
	setenv("PROGRAM", arguments[0], 1);
	/* NOLINTNEXTLINE(cert-env33-c): the shell is what is tested */
	require(system("\"$PROGRAM\" plain 100") == 0);
	call_work(1);
}

static void work_after_vfork(long times)
{
	/* NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions,cert-*): as shells do */
	pid_t child = vfork();

	if (!child) {
		call_work(times);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions,cert-*) */
	await_success(child);
}

MODE(first_call_after_vfork)
{
	work_after_vfork(number);
	call_work(1);
}

/* The daemon waits for a byte from the FIFO "go", and makes the file "finished" at its end. */
MODE(daemonize)
{
	pid_t child;
	char byte;

	call_work(1);
	child = fork();
	if (child) {
		await_success(child);
		return;
	}
	require(setsid() > 0);
	if (fork())
		_exit(0);
	closefrom(0);
	clearenv();
	require(read(open("go", O_RDONLY), &byte, 1) == 1);
	call_work(number);
	run_thread(worker, number, 0);
	use_plugin();
	_exit(creat("finished", 0600) < 0);
}

/* The second thread starts under the filter, which its session would trip. */
MODE(sandbox)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		KILL_ON(openat),
		KILL_ON(socket),
		KILL_ON(perf_event_open),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
	call_work(1);
	run_thread(worker, number, 0);
}

MODE(sandbox_after_a_call)
{
	call_work(1);
	sandbox(number);
}
