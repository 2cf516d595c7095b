// SPDX-License-Identifier: MIT
#include "analysis/live/live.h"
#include "analysis/live/announce.h"
#include "analysis/live/threshold.h"
#include "common/format/presence.h"
#include "common/support/array.h"
#include "common/support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 16, MOST_REASON_BYTES = 2048 };
enum { OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

void live_add_loss(struct live *live, const char *format, ...)
{
	SCOPED_BUFFER(reason);
	va_list arguments;

	va_start(arguments, format);
	buffer_vadd(&reason, format, arguments);
	va_end(arguments);
	if (live->losses.length < MOST_REASON_BYTES)
		buffer_add_note(&live->losses, "%s", buffer_text(&reason));
}

static const char *path_of(const struct live_ring *r, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s", ring_directory(), r->name);
	return path;
}

/* A ring that cannot be opened is taken to be held, so that it is read until the end. */
static bool is_held(const struct live_ring *r, enum ring_lock lock)
{
	char path[PATH_MAX];
	int fd = r->fd >= 0 ? r->fd : open(path_of(r, path), O_RDONLY | OPEN_FLAGS);
	bool held = fd < 0 || (lock == RING_LOCK_WRITER ? ring_has_writer(fd, r->id.pid) :
							  byte_is_locked(fd, lock));

	if (fd >= 0 && fd != r->fd)
		close(fd);
	return held;
}

bool ring_lingers(const struct live *live, const struct live_ring *r)
{
	/* The writer of version 1 loses its lock if the program closes the descriptor. */
	if (r->ring->version == 1)
		return live->announcement && !r->ring->finished && process_exists(r->id.pid);
	/* A forked child counts its passes in the ring, as dropped. */
	return live->recorder && is_held(r, RING_LOCK_HEIRS);
}

static int check_layout(struct live_ring *r, struct rawpmu_error *error)
{
	struct ring header;
	char *description;

	memcpy(&header, r->ring, offsetof(struct ring, unused));
	if (!header.version || header.version > RING_VERSION)
		return fail(error, EPROTO,
			    "its format is %u, and this rawpmu reads %d: upgrade the command",
			    header.version, RING_VERSION);
	if (header.description_bytes > MIN(DESCRIPTION_MAX_BYTES, r->bytes - RING_PAGE))
		return fail(error, EBADMSG, "it is damaged");
	description = malloc(header.description_bytes + 1);
	if (!description)
		return out_of_memory(error);
	memcpy(description, r->ring + 1, header.description_bytes);
	if (stream_parse(&r->stream, description, header.description_bytes, error))
		return -error->code;
	r->settings = ring_settings(r->ring, header.version);
	r->capacity = header.capacity;
	r->data_offset = header.data_offset;
	if (header.record_bytes != record_bytes(&r->stream.layout) || r->data_offset % 8 ||
	    r->data_offset > r->bytes || r->capacity < 2 ||
	    r->capacity > (r->bytes - r->data_offset) / header.record_bytes)
		return fail(error, EBADMSG, "it is damaged");
	return 0;
}

static void detach(struct live_ring *r)
{
	if (r->ring)
		munmap(r->ring, r->bytes);
	if (r->fd >= 0)
		close(r->fd);
	pending_free(&r->pending);
	stream_free(&r->stream);
	r->stream = (struct stream){ 0 };
	r->ring = NULL;
	r->fd = -1;
}

static bool may_read(const struct live *live, const struct stat *status)
{
	return status->st_uid == geteuid() || (!geteuid() && !live->all);
}

/* Another recorder, or a sweep, may then remove the ring. */
static void mark_as_done_with(const struct live *live, const struct live_ring *r)
{
	struct stat status;

	if (live->all && live->announcement && r->fd >= 0 && !fstat(r->fd, &status))
		fchmod(r->fd, (status.st_mode & 0777) | MODE_DONE_WITH);
}

/* Returns -EAGAIN if the ring is still being made. */
static int attach(const struct live *live, int directory, struct live_ring *r,
		  struct rawpmu_error *error)
{
	struct stat status;
	uint64_t magic = 0;
	void *memory;

	r->fd = openat(directory, r->name, (live->writable ? O_RDWR : O_RDONLY) | OPEN_FLAGS);
	if (r->fd < 0 && errno == ENOENT)
		return -EAGAIN;
	if (r->fd < 0 || fstat(r->fd, &status))
		return fail(error, errno, "%s%s", errno_text(errno),
			    errno == EACCES ? "; run as its user, or as root" : "");
	/* Anyone can make a file in /dev/shm. */
	if (!S_ISREG(status.st_mode) || !may_read(live, &status))
		return fail(error, EACCES, "it is another user's");
	if (status.st_size < RING_PAGE || pread(r->fd, &magic, sizeof(magic), 0) < 0 || !magic)
		return -EAGAIN;
	if (magic != RING_MAGIC)
		return fail(error, EBADMSG, "it is no ring");
	r->bytes = status.st_size;
	memory = mmap(NULL, r->bytes, PROT_READ | (live->writable ? PROT_WRITE : 0), MAP_SHARED,
		      r->fd, 0);
	if (memory == MAP_FAILED)
		return fail(error, errno, "%s", errno_text(errno));
	r->ring = memory;
	return check_layout(r, error);
}

static void choose_start(struct live *live, struct live_ring *r)
{
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);

	r->ended = !is_held(r, RING_LOCK_WRITER);
	if (live->scanned || live->recorder)
		return;
	/* Passes that were overwritten before the first scan do not count as dropped. */
	if (!live->with_backlog && !r->ended)
		r->unrecorded = (struct unrecorded){ 0, r->ring->unrecorded.nested,
						     r->ring->unrecorded.abandoned,
						     r->ring->unrecorded.unmatched,
						     r->ring->unrecorded.inherited };
	r->next = live->with_backlog || r->ended ? oldest_whole(head, r->capacity) : head;
	if (r->ended && !live->with_dead) {
		mark_as_done_with(live, r);
		detach(r);
	} else {
		live->earlier += r->next;
	}
}

/* A thousand threads may have more rings than this process may have descriptors. */
static void spare_descriptor(struct live_ring *r)
{
	struct rlimit limit;

	if (r->fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) ||
	    (rlim_t)r->fd + SPARE_DESCRIPTORS < limit.rlim_cur)
		return;
	close(r->fd);
	r->fd = -1;
}

/* A process that goes on keeps its link, for later recorders. */
static void read_failure(struct live *live, int directory, struct live_ring *r)
{
	char reason[512] = "";
	struct stat status;

	if (fstatat(directory, r->name, &status, AT_SYMLINK_NOFOLLOW) ||
	    (!may_read(live, &status) && !live->recorder) ||
	    readlinkat(directory, r->name, reason, sizeof(reason) - 1) < 0)
		return;
	if (!live->announcement || live->all)
		set_error(&live->problem, EIO, "process %d: %s", r->id.pid, reason);
	if (live->pid || live->recorder)
		live_add_loss(live, "%s", reason);
	else if (live->all && (live->scanned || process_exists(r->id.pid)))
		live_add_loss(live, "process %d: %s", r->id.pid, reason);
	r->saved = live->recorder;
	r->is_a_loss = true;
}

static void report_unreadable(struct live *live, struct live_ring *r,
			      const struct rawpmu_error *error)
{
	bool is_asked_for = live->pid || live->recorder || (live->all && error->code != EACCES);

	if (error->code != EACCES || is_asked_for)
		set_error(&live->problem, error->code, "cannot read the ring %s/%s: %s",
			  ring_directory(), r->name, error->text);
	r->is_a_loss = is_asked_for;
	if (is_asked_for)
		live_add_loss(live, "a ring could not be read: %s", error->text);
}

/* A ring starts with its name, so either is a key of the tree. */
static int by_name(const void *first, const void *second)
{
	return strcmp(first, second);
}

static bool is_new(const struct live *live, const char *name, struct ring_name *id)
{
	return ring_parse_name(name, id) && (!live->pid || id->pid == live->pid) &&
	       (!live->recorder || id->recorder == live->recorder) &&
	       !tfind(name, &live->names, by_name);
}

static void forget(struct live *live, struct live_ring *r)
{
	tdelete(r, &live->names, by_name);
	free(r);
}

static bool add_ring(struct live *live, int directory, const char *name, struct ring_name id)
{
	struct live_ring *r = calloc(1, sizeof(*r));
	struct rawpmu_error error;
	int result = 0;

	if (r) {
		*r = (struct live_ring){ .id = id, .fd = -1 };
		copy_text(r->name, sizeof(r->name), name);
	}
	if (!r || !tsearch(r, &live->names, by_name) || !array_push(live->rings, live->count, r)) {
		if (r)
			forget(live, r);
		live_add_loss(live, "the recorder ran out of memory");
		return false;
	}
	if (id.failed)
		read_failure(live, directory, r);
	else if (!(result = attach(live, directory, r, &error)))
		choose_start(live, r);
	if (result)
		detach(r);
	if (result == -EAGAIN) {
		forget(live, live->rings[--live->count]);
		return false;
	}
	if (result)
		report_unreadable(live, r, &error);
	if (r->ring && live->slower_than_ns)
		start_thinning(live, r);
	spare_descriptor(r);
	live->usable += !!r->ring;
	return r->ring;
}

/* Returns whether the ring's file has gone. */
static bool remove_if_saved(const struct live *live, const struct live_ring *r)
{
	char path[PATH_MAX];
	struct stat status;

	if (lstat(path_of(r, path), &status))
		return errno == ENOENT;
	return r->saved && live->announcement && !another_recorder_awaits(live, r->id, &status) &&
	       !unlink(path);
}

static void look_at_known_rings(struct live *live)
{
	size_t kept = 0;

	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];

		r->lingers = false;
		if (r->ring && !r->ended)
			r->ended = !is_held(r, RING_LOCK_WRITER);
		if (live->all && r->id.failed && r->is_a_loss)
			r->saved = !process_exists(r->id.pid);
		if (r->ring || !(remove_if_saved(live, r) || r->is_forgotten))
			live->rings[kept++] = r;
		else
			forget(live, r);
	}
	live->count = kept;
}

void live_forget_losses(struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		live->rings[i]->is_forgotten = live->rings[i]->is_a_loss && !live->rings[i]->saved;
	buffer_free(&live->losses);
	live->losses_saved = 0;
}

unsigned int live_scan(struct live *live)
{
	unsigned int added = 0;
	DIR *directory;

	look_at_known_rings(live);
	live_hear_losses(live);
	directory = opendir(ring_directory());
	if (!directory) {
		set_error(&live->problem, errno, "cannot read %s: %s", ring_directory(),
			  errno_text(errno));
		live_add_loss(live, "%s", live->problem.text);
		return 0;
	}
	for (struct dirent *entry; (entry = readdir(directory));) {
		struct ring_name id;

		if (is_new(live, entry->d_name, &id))
			added += add_ring(live, dirfd(directory), entry->d_name, id);
	}
	closedir(directory);
	live->scanned = true;
	return added;
}

bool live_has_writers(const struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		if (live->rings[i]->ring && !live->rings[i]->ended)
			return true;
	return false;
}

void live_retire(struct live *live, struct live_ring *r)
{
	if (r->ring && live->on_last_drain)
		live->on_last_drain(r, live->data);
	live->usable -= !!r->ring;
	if (r->saved)
		mark_as_done_with(live, r);
	detach(r);
	remove_if_saved(live, r);
}

void live_close(struct live *live)
{
	for (size_t i = 0; i < live->count; i++) {
		live_retire(live, live->rings[i]);
		forget(live, live->rings[i]);
	}
	live_withdraw(live);
	free(live->rings);
	free(live->buffer);
	buffer_free(&live->losses);
	live->rings = NULL;
	live->buffer = NULL;
	live->count = live->usable = live->losses_saved = 0;
}
