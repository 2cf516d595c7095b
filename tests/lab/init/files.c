// SPDX-License-Identifier: MIT
#include "files.h"
#include "require.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define NINEP "trans=virtio,version=9p2000.L,msize=512000,access=any,"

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
	require(!mount(source, path, type, 0, options), path);
}

static void bind_at(const char *path, const char *source)
{
	make_folders(path);
	require(!mount(source, path, NULL, MS_BIND, NULL), path);
}

void enter_host_files(char **shares)
{
	mount_at("/host", "host", "9p", NINEP "cache=loose");
	mount_at("/changes", "tmpfs", "tmpfs", NULL);
	mkdir("/changes/upper", 0755);
	mkdir("/changes/work", 0755);
	mount_at("/new", "overlay", "overlay",
		 "lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work");
	mount_at("/new/run", "tmpfs", "tmpfs", "mode=755");
	bind_at("/new" REQUEST, "/request");
	require(!chdir("/new") && !mount(".", "/", NULL, MS_MOVE, NULL) && !chroot("."), "chroot");

	mount_at("/proc", "proc", "proc", NULL);
	mount_at("/sys", "sysfs", "sysfs", NULL);
	mount_at("/sys/kernel/tracing", "tracefs", "tracefs", NULL);
	mount_at("/dev", "devtmpfs", "devtmpfs", NULL);
	mount_at("/dev/pts", "devpts", "devpts", NULL);
	require(!symlink("/proc/self/fd", "/dev/fd") && !symlink("fd/0", "/dev/stdin") &&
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

void enter_private_mounts(void)
{
	require(!unshare(CLONE_NEWNS), "unshare");
	mount_at("/dev/shm", "tmpfs", "tmpfs", NULL);
	mount_at("/run/next", "tmpfs", "tmpfs", "mode=755");
	bind_at("/run/next/lab", REQUEST);
	require(!mount("/run/next", "/run", NULL, MS_MOVE, NULL), "/run");
}
