// SPDX-License-Identifier: MIT
/*
 * The guest's first process. For each folder that the host names on the control port, it runs the
 * requested command there with the module freshly loaded, and reports the kernel's log and the exit
 * status. It is in C because every process that a shell starts is slow to emulate.
 */
#include "files.h"
#include "ports.h"
#include "require.h"
#include "tests/lab/control.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RAWPMU_GID = 60123 };

static bool write_setting(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, value, strlen(value)) > 0;

	close(fd);
	return written;
}

/* A file of strings that each end in a NUL, as a vector. */
static char **read_strings(const char *path)
{
	FILE *file = fopen(path, "re");
	char **strings = NULL;

	require(file, path);
	for (size_t count = 0;; count++) {
		size_t size = 0;

		strings = reallocarray(strings, count + 1, sizeof(*strings));
		require(strings, path);
		strings[count] = NULL;
		if (getdelim(&strings[count], &size, 0, file) < 0) {
			strings[count] = NULL;
			fclose(file);
			return strings;
		}
	}
}

static bool load_module(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool loaded = fd >= 0 && !syscall(SYS_finit_module, fd, parameters, 0);

	close(fd);
	return loaded;
}

static void load_base_modules(void)
{
	glob_t modules;

	/* The debug kernel has them built in. */
	if (glob("/modules/*.ko", 0, NULL, &modules))
		return;
	for (size_t i = 0; i < modules.gl_pathc; i++)
		require(load_module(modules.gl_pathv[i],
				    strstr(modules.gl_pathv[i], "-msr.") ? "allow_writes=on" : ""),
			modules.gl_pathv[i]);
	globfree(&modules);
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	require(!ioctl(fd, SIOCSIFFLAGS, &request), "lo");
	close(fd);
}

/* As the udev rule would. With no PMU the module refuses, and the command runs without it. */
static void load_rawpmu(void)
{
	if (load_module(REQUEST "/rawpmu.ko", ""))
		require(!chown("/dev/rawpmu", 0, RAWPMU_GID), "/dev/rawpmu");
	else
		require(errno == ENODEV, "rawpmu.ko");
}

/* Unloading would stop what the module had left running, so the audit comes first. */
static void audit_and_unload_rawpmu(void)
{
	write_setting("/proc/sys/kernel/nmi_watchdog", "0");
	tell_model(LAB_AUDIT, 0);
	require(!syscall(SYS_delete_module, "rawpmu", O_NONBLOCK) || errno == ENOENT,
		"rmmod rawpmu");
}

/* Every command starts with these, whatever the last one did. Some do not exist without a PMU. */
static void reset_settings(void)
{
	write_setting("/proc/sys/kernel/watchdog_cpumask", "0");
	write_setting("/proc/sys/kernel/nmi_watchdog", "1");
	/* Upstream's default. Debian's refuses perf to everyone but root. */
	write_setting("/proc/sys/kernel/perf_event_paranoid", "2");
	write_setting("/sys/kernel/mm/transparent_hugepage/enabled", "always");
}

static void reap_everything(void)
{
	kill(-1, SIGTERM);
	for (int waited_ms = 0; waitpid(-1, NULL, WNOHANG) >= 0; waited_ms += 5) {
		if (waited_ms == 5000)
			kill(-1, SIGKILL);
		usleep(5000);
	}
}

static int run(const char *directory, char **command, char **environment)
{
	int out = relay_to(PORT_OUT), errors = relay_to(PORT_ERR), status;
	pid_t child = fork();

	require(child >= 0, "fork");
	if (!child) {
		setsid();
		enter_private_mounts();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
		dup2(out, 1);
		dup2(errors, 2);
		environ = environment;
		if (!chdir(directory))
			execvp(command[0], command);
		err(errno == ENOENT ? 127 : 126, "%s", command[0]);
	}
	close(out);
	close(errors);
	while (wait(&status) != child)
		;
	reap_everything();
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void report(int port, int log, int status)
{
	int tainted = open("/proc/sys/kernel/tainted", O_RDONLY);
	char record[8192];
	ssize_t size;

	while ((size = read(log, record, sizeof(record))) > 0 || errno == EPIPE)
		write_all(port, record, size);
	dprintf(port, "tainted ");
	write_all(port, record, read(tainted, record, sizeof(record)));
	close(tainted);
	dprintf(port, "status %d\n", status);
}

int main(void)
{
	char **shares = read_strings("/request/shares"),
	     **command = read_strings("/request/command");
	char **environment = read_strings("/request/environment"), *directory = NULL;
	size_t size = 0;
	FILE *control;
	int log;

	require(command[0], "the command");
	load_base_modules();
	enter_host_files(shares);
	raise_loopback();
	control = fdopen(open_port(PORT_CONTROL), "r");
	require(control, "control");
	/* The emulated handler is slow, and perf would lower its sampling rate for that. */
	write_setting("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
	log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	for (bool first = true; getdelim(&directory, &size, 0, control) > 1; first = false) {
		int status;

		reset_settings();
		if (first) {
			lseek(log, 0, SEEK_END);
			tell_model(LAB_START, 0);
		}
		load_rawpmu();
		status = run(directory, command, environment);
		audit_and_unload_rawpmu();
		sync();
		report(fileno(control), log, status);
	}
	free(directory);
	fclose(control);
	reboot(RB_AUTOBOOT);
}
