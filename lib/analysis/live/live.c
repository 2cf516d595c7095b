// SPDX-License-Identifier: MIT
#include "analysis/live/live.h"
#include "common/support/array.h"
#include "common/support/buffer.h"
#include "common/support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_BYTES = 256 << 10 };

/* The oldest intact record. The one before it is being overwritten by the record at the head. */
static uint64_t oldest_whole(uint64_t head, uint64_t capacity)
{
	return head < capacity ? 0 : head - capacity + 1;
}

size_t ring_copy(const struct ring *ring, const char *records, uint64_t capacity,
		 size_t record_bytes, uint64_t *next, uint64_t *dropped, void *to, size_t most)
{
	uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	uint64_t first = MAX(*next, oldest_whole(head, capacity)), slot = first % capacity, torn;
	size_t count = head < first ? 0 : MIN(MIN(head - first, most), capacity - slot);
	const uint64_t *from = (const uint64_t *)(records + slot * record_bytes);

	/* Each load is an acquire, which keeps them all before the second look at the head. */
	for (size_t i = 0; i < count * record_bytes / 8; i++)
		((uint64_t *)to)[i] = __atomic_load_n(&from[i], __ATOMIC_ACQUIRE);
	head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	torn = MIN(MAX(oldest_whole(head, capacity), first) - first, count);
	if (torn)
		memmove(to, (char *)to + torn * record_bytes, (count - torn) * record_bytes);
	*dropped += first + torn - *next;
	*next = first + count;
	return count - torn;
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
	stream_free(&r->stream);
	r->stream = (struct stream){ 0 };
	r->ring = NULL;
	r->fd = -1;
}

/* Returns -EAGAIN if the ring is still being made. */
static int attach(const struct live *live, int directory, struct live_ring *r,
		  struct rawpmu_error *error)
{
	struct stat status;
	uint64_t magic = 0;
	void *memory;

	r->fd = openat(directory, r->name,
		       (live->writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (r->fd < 0 && errno == ENOENT)
		return -EAGAIN;
	if (r->fd < 0 || fstat(r->fd, &status))
		return fail(error, errno, "%s%s", errno_text(errno),
			    errno == EACCES ? "; run as its user, or as root" : "");
	/* Anyone can make a file in /dev/shm. */
	if (!S_ISREG(status.st_mode) || (geteuid() && status.st_uid != geteuid()))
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

static void choose_start(const struct live *live, struct live_ring *r)
{
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);

	r->ended = !ring_has_writer(r->fd);
	if (live->scanned || live->recorder)
		return;
	/* Passes that were overwritten before the first scan do not count as dropped. */
	if (!live->with_backlog && !r->ended)
		r->unrecorded = (struct unrecorded){ 0, r->ring->unrecorded.nested,
						     r->ring->unrecorded.abandoned,
						     r->ring->unrecorded.unmatched };
	r->next = live->with_backlog || r->ended ? oldest_whole(head, r->capacity) : head;
	if (r->ended && !live->with_dead)
		detach(r);
}

static bool is_new(const struct live *live, const char *name, struct ring_name *id)
{
	if (!ring_parse_name(name, id) || (live->pid && id->pid != live->pid) ||
	    (live->recorder && id->recorder != live->recorder))
		return false;
	for (size_t i = 0; i < live->count; i++)
		if (!strcmp(live->rings[i]->name, name))
			return false;
	return true;
}

static bool add_ring(struct live *live, int directory, const char *name, struct ring_name id)
{
	struct live_ring *r = calloc(1, sizeof(*r));
	struct rawpmu_error error;
	int result;

	if (!r)
		return false;
	copy_text(r->name, sizeof(r->name), name);
	r->id = id;
	result = attach(live, directory, r, &error);
	if (!result)
		choose_start(live, r);
	else if (result != -EAGAIN && (result != -EACCES || live->pid || live->recorder))
		set_error(&live->problem, error.code, "cannot read the ring %s/%s: %s",
			  ring_directory(), name, error.text);
	if (result)
		detach(r);
	if (result == -EAGAIN || !array_push(live->rings, live->count, r)) {
		detach(r);
		free(r);
		return false;
	}
	live->usable += !!r->ring;
	return r->ring;
}

unsigned int live_scan(struct live *live)
{
	DIR *directory = opendir(ring_directory());
	unsigned int added = 0;
	size_t kept = 0;

	if (!directory) {
		set_error(&live->problem, errno, "cannot read %s: %s", ring_directory(),
			  errno_text(errno));
		return 0;
	}
	/* A finished ring is remembered while its file exists, so that it is not read twice. */
	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];

		if (r->ring)
			r->ended |= !ring_has_writer(r->fd);
		if (r->ring || !faccessat(dirfd(directory), r->name, F_OK, AT_SYMLINK_NOFOLLOW))
			live->rings[kept++] = r;
		else
			free(r);
	}
	live->count = kept;
	for (struct dirent *entry; (entry = readdir(directory));) {
		struct ring_name id;

		if (is_new(live, entry->d_name, &id))
			added += add_ring(live, dirfd(directory), entry->d_name, id);
	}
	closedir(directory);
	live->scanned = true;
	return added;
}

/* Returns how far a count in the ring has advanced beyond *@seen, which catches up. */
static uint64_t take_new(const uint64_t *count, uint64_t *seen)
{
	uint64_t before = *seen;

	*seen = __atomic_load_n(count, __ATOMIC_RELAXED);
	return *seen - before;
}

static struct passes_payload take_unrecorded(struct live *live, struct live_ring *r)
{
	const struct unrecorded *now = &r->ring->unrecorded;
	struct unrecorded *seen = &r->unrecorded;
	uint64_t foreign = take_new(&now->foreign, &seen->foreign);

	if (foreign && foreign == seen->foreign)
		set_error(&live->problem, EPERM,
			  "region '%s' is used by a thread that did not open its session. Those "
			  "passes are dropped: give each thread a session",
			  r->stream.name);
	return (struct passes_payload){
		.dropped = foreign + take_new(&now->nested, &seen->nested),
		.abandoned = take_new(&now->abandoned, &seen->abandoned),
		.unmatched = take_new(&now->unmatched, &seen->unmatched),
	};
}

/* Stops at the head that it first saw, so that one busy ring cannot starve the others. */
static double drain_ring(struct live *live, struct live_ring *r, struct capture_writer *writer)
{
	size_t size = record_bytes(&r->stream.layout);
	uint64_t head = __atomic_load_n(&r->ring->head, __ATOMIC_ACQUIRE);
	double waiting = head > r->next ? (double)(head - r->next) / (double)r->capacity : 0;
	struct passes_payload payload = take_unrecorded(live, r);

	if (!r->described)
		r->number = writer_add_stream(writer, live->run, r->stream.description,
					      r->stream.description_bytes);
	r->described = true;
	writer->misplaced += payload.dropped;
	for (bool last = r->ended || payload.dropped || payload.abandoned || payload.unmatched;
	     (r->next < head || last) && !writer->failure; last = false) {
		size_t count = ring_copy(r->ring, (const char *)r->ring + r->data_offset,
					 r->capacity, size, &r->next, &payload.dropped,
					 live->buffer, BATCH_BYTES / size);

		payload.first = r->next - count;
		payload.smis = __atomic_load_n(&r->ring->smis, __ATOMIC_RELAXED);
		payload.one_in = __atomic_load_n(&r->settings->one_in, __ATOMIC_RELAXED);
		writer_add_passes(writer, r->number, &payload, live->buffer, count, size);
		if (!count && !payload.dropped)
			break;
		payload = (struct passes_payload){ 0 };
	}
	return waiting;
}

static void remove_ring(const struct live_ring *r)
{
	SCOPED_BUFFER(path);

	buffer_add(&path, "%s/%s", ring_directory(), r->name);
	if (!path.failed)
		unlink(path.bytes);
}

double live_drain(struct live *live, struct capture_writer *writer)
{
	double fullest = 0;

	if (!live->buffer && !(live->buffer = malloc(BATCH_BYTES))) {
		writer->failure = ENOMEM;
		return 0;
	}
	for (size_t i = 0; i < live->count; i++) {
		struct live_ring *r = live->rings[i];
		double waiting;

		if (!r->ring)
			continue;
		r->ended |= __atomic_load_n(&r->ring->finished, __ATOMIC_ACQUIRE);
		waiting = drain_ring(live, r, writer);
		fullest = MAX(fullest, waiting);
		/* A ring that could not be saved is kept, for another try. */
		if (!r->ended || writer->failure)
			continue;
		/* A ring that was made for another recorder is left to it, while that one lives. */
		if (live->removes_ended &&
		    (!r->id.recorder || live->recorder || kill(r->id.recorder, 0)))
			remove_ring(r);
		detach(r);
		live->usable--;
	}
	return fullest;
}

void live_describe_again(struct live *live)
{
	for (size_t i = 0; i < live->count; i++)
		live->rings[i]->described = false;
}

void live_close(struct live *live)
{
	for (size_t i = 0; i < live->count; i++) {
		detach(live->rings[i]);
		free(live->rings[i]);
	}
	free(live->rings);
	free(live->buffer);
	live->rings = NULL;
	live->buffer = NULL;
	live->count = live->usable = 0;
}
