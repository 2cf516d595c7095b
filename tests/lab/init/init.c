// SPDX-License-Identifier: MIT
/*
 * The guest's first process. It makes the host's files its root, runs the command that ./run put
 * in /request, and reports the exit status and the kernel's log. It is in C because every process
 * that a shell starts costs the emulator a tenth of a second.
 */
#include "control.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NINEP "trans=virtio,version=9p2000.L,msize=512000,access=any,"

enum { RAWPMU_GID = 60123 };
enum { PORT_OUT = 1, PORT_ERR, PORT_REPORT };

static void must(bool worked, const char *what)
{
	if (!worked)
		err(1, "lab: %s", what);
}

static bool set(const char *path, const char *value)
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

	must(file, path);
	for (size_t count = 0;; count++) {
		size_t size = 0;

		strings = reallocarray(strings, count + 1, sizeof(*strings));
		must(strings, path);
		strings[count] = NULL;
		if (getdelim(&strings[count], &size, 0, file) < 0) {
			strings[count] = NULL;
			fclose(file);
			return strings;
		}
	}
}

static void make_folders(const char *path)
{
	char *partial = strdup(path);

	for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(partial, 0755);
	}
	free(partial);
	mkdir(path, 0755);
}

static void mount_at(const char *path, const char *source, const char *type, const char *options)
{
	make_folders(path);
	must(!mount(source, path, type, 0, options), path);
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
		must(load_module(modules.gl_pathv[i],
				 strstr(modules.gl_pathv[i], "-msr.") ? "allow_writes=on" : ""),
		     modules.gl_pathv[i]);
	globfree(&modules);
}

/* Writes go to memory, except in the shared folders. */
static void enter_host_files(char **shares)
{
	mount_at("/host", "host", "9p", NINEP "cache=loose");
	mount_at("/changes", "tmpfs", "tmpfs", NULL);
	mkdir("/changes/upper", 0755);
	mkdir("/changes/work", 0755);
	mount_at("/new", "overlay", "overlay",
		 "lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work");
	mount_at("/new/run", "tmpfs", "tmpfs", "mode=755");
	mkdir("/new/run/lab", 0755);
	must(!mount("/request", "/new/run/lab", NULL, MS_BIND, NULL), "/run/lab");
	must(!chdir("/new") && !mount(".", "/", NULL, MS_MOVE, NULL) && !chroot("."), "chroot");

	mount_at("/proc", "proc", "proc", NULL);
	mount_at("/sys", "sysfs", "sysfs", NULL);
	mount_at("/sys/kernel/tracing", "tracefs", "tracefs", NULL);
	mount_at("/dev", "devtmpfs", "devtmpfs", NULL);
	mount_at("/dev/shm", "tmpfs", "tmpfs", NULL);
	mount_at("/dev/pts", "devpts", "devpts", NULL);
	must(!symlink("/proc/self/fd", "/dev/fd") && !symlink("fd/0", "/dev/stdin") &&
		     !symlink("fd/1", "/dev/stdout") && !symlink("fd/2", "/dev/stderr"),
	     "/dev/fd");
	for (int i = 0; shares[i]; i++) {
		char tag[32];

		snprintf(tag, sizeof(tag), "share%d", i);
		/* With cache=mmap, newer kernels lost writes; older ones lack cache=readahead. */
		make_folders(shares[i]);
		if (mount(tag, shares[i], "9p", 0, NINEP "cache=readahead"))
			mount_at(shares[i], tag, "9p", NINEP "cache=mmap");
	}
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	must(!ioctl(fd, SIOCSIFFLAGS, &request), "lo");
	close(fd);
}

/* Ports appear a moment after their driver has loaded. */
static int open_port(int number)
{
	char pattern[32];
	glob_t found;
	int fd;

	snprintf(pattern, sizeof(pattern), "/dev/vport*p%d", number);
	while (glob(pattern, 0, NULL, &found))
		usleep(5000);
	while ((fd = open(found.gl_pathv[0], O_WRONLY | O_CLOEXEC)) < 0 && errno == ENXIO)
		usleep(5000);
	must(fd >= 0, pattern);
	globfree(&found);
	return fd;
}

/* As the udev rule would. With no PMU the module refuses, and the command runs without it. */
static void load_rawpmu(void)
{
	if (load_module("/run/lab/rawpmu.ko", ""))
		must(!chown("/dev/rawpmu", 0, RAWPMU_GID), "/dev/rawpmu");
	else
		must(errno == ENODEV, "rawpmu.ko");
}

static void write_all(int fd, const char *bytes, ssize_t size)
{
	for (ssize_t written; size > 0; bytes += written, size -= written) {
		written = write(fd, bytes, size);
		must(written > 0, "write");
	}
}

/* A port can be opened only once, which would break >/dev/stderr: the command gets a pipe. */
static int relay_to(int port)
{
	static char buffer[1 << 15];
	int ends[2];
	ssize_t size;

	must(!pipe2(ends, O_CLOEXEC), "pipe");
	if (fork()) {
		close(ends[0]);
		return ends[1];
	}
	setsid();
	dup2(ends[0], 0);
	dup2(open_port(port), 1);
	closefrom(3);
	signal(SIGTERM, SIG_IGN);
	while ((size = read(0, buffer, sizeof(buffer))) > 0)
		write_all(1, buffer, size);
	_exit(0);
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

	must(child >= 0, "fork");
	if (!child) {
		setsid();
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

static void report(int log, int status)
{
	int port = open_port(PORT_REPORT), tainted = open("/proc/sys/kernel/tainted", O_RDONLY);
	char record[8192];
	ssize_t size;

	while ((size = read(log, record, sizeof(record))) > 0 || errno == EPIPE)
		write_all(port, record, size);
	dprintf(port, "tainted ");
	write_all(port, record, read(tainted, record, sizeof(record)));
	dprintf(port, "status %d\n", status);
}

int main(void)
{
	char **shares = read_strings("/request/shares");
	int log, status;

	load_base_modules();
	enter_host_files(shares);
	raise_loopback();
	/* Neither exists without a PMU. */
	set("/proc/sys/kernel/watchdog_cpumask", "0");
	set("/proc/sys/kernel/nmi_watchdog", "1");
	/* Upstream's default. Debian's refuses perf to everyone but root. */
	set("/proc/sys/kernel/perf_event_paranoid", "2");
	/* The emulated handler is slow, and perf would lower its sampling rate for that. */
	set("/proc/sys/kernel/perf_cpu_time_max_percent", "0");

	log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	lseek(log, 0, SEEK_END);
	tell_model(LAB_START, 0);
	load_rawpmu();
	status = run(read_strings("/run/lab/directory")[0], read_strings("/run/lab/command"),
		     read_strings("/run/lab/environment"));

	/* Unloading would stop what the module had left running, so the audit comes first. */
	set("/proc/sys/kernel/nmi_watchdog", "0");
	tell_model(LAB_AUDIT, 0);
	must(!syscall(SYS_delete_module, "rawpmu", O_NONBLOCK) || errno == ENOENT, "rmmod rawpmu");
	sync();
	report(log, status);
	reboot(RB_AUTOBOOT);
}
