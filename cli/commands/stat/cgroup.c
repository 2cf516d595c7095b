// SPDX-License-Identifier: MIT
#include "commands/stat/cgroup.h"
#include "commands/stat/refer.h"
#include "os/memory.h"
#include "os/messages.h"
#include "probe/backends/perf_event.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A first-version hierarchy that has the controller takes it from the unified one. */
static char *find_hierarchy(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	char *folder = NULL;

	for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if ((!folder && !strcmp(mount->mnt_type, "cgroup2")) ||
		    (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))) {
			free(folder);
			folder = format_text("%s", mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	if (!folder)
		die(STATUS_UNMEASURED, "no cgroup file system is mounted");
	return folder;
}

static int open_cgroup(const char *name)
{
	static char *hierarchy;
	int fd;

	hierarchy = hierarchy ?: find_hierarchy();
	SCOPED_TEXT(path, format_text("%s/%s", hierarchy, name));

	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 && strpbrk(name, "*+?[(|^$"))
		refer_to_perf("cgroups are named in full, and '%s' is a pattern", name);
	if (fd < 0)
		die(STATUS_USAGE, "cannot open the cgroup %s: %s", path, errno_text(errno));
	return fd;
}

int perf_open_in_cgroup(struct perf_event_attr *attr, const struct source *source, int leader,
			const char *name, struct rawpmu_error *error)
{
	int cgroup = open_cgroup(source->cgroup);
	int fd = (int)syscall(SYS_perf_event_open, attr, cgroup, source->cpu, leader,
			      PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC);
	int code = errno;

	close(cgroup);
	if (fd >= 0)
		return fd;
	/* If the event fails without the cgroup too, that failure has the better explanation. */
	fd = perf_open(attr, -1, source->cpu, -1, name, error);
	if (fd < 0)
		return fd;
	close(fd);
	die(STATUS_UNMEASURED, "perf cannot count %s in the cgroup %s: %s", name, source->cgroup,
	    code == ENOENT ? "it does not have the controller perf_event" : errno_text(code));
}
