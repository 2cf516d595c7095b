// SPDX-License-Identifier: MIT
/* The public reading library, as a C consumer of Arrow uses it. tests/python has the engines. */
#include "analysis/reader/handle.h"
#include "tests/support/harness.h"
#include "tests/support/synthetic.h"

#include <sys/wait.h>

/* With so many columns, these are more batches than threads can read ahead. */
enum { STAGES = 30, PASSES = 70000, MIGRATE_EVERY = 1000 };
enum { NS = SHEET_FIXED_COLUMNS, CYCLES, COLUMNS = SHEET_FIXED_COLUMNS + 5 * (1 + STAGES) };

FIXTURE(reader)
{
	int fd;
	char path[32];
	struct rawpmu_passes_opts opts;
	struct rawpmu_error error;
};

/* A flow of one region has the same passes, but another way of reading them. */
FIXTURE_VARIANT(reader)
{
	const char *flow;
};

FIXTURE_VARIANT_ADD(reader, region){ NULL };
FIXTURE_VARIANT_ADD(reader, flow){ "path" };

/* Pass i takes STAGES + i nanoseconds. A few migrate, and so have no counts. */
static int make_capture(int passes)
{
	struct synthetic *s = synthetic_start(-1);
	int fd = dup(s->writer.fd);
	uint64_t values[5 * STAGES];
	struct capture capture;

	synthetic_stream(s, 0, STAGES, "@default");
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = 1;
	for (int i = 0; i < passes; i++) {
		values[0] = 1 + i;
		synthetic_pass(s, values, i % MIGRATE_EVERY ? 0 : RAWPMU_WORD_MIGRATION);
	}
	capture = synthetic_finish(s);
	capture_close(&capture);
	return fd;
}

FIXTURE_SETUP(reader)
{
	self->fd = make_capture(strstr(_metadata->name, "long_") ? PASSES : MIGRATE_EVERY);
	snprintf(self->path, sizeof(self->path), "/proc/self/fd/%d", self->fd);
	self->opts = (struct rawpmu_passes_opts){ sizeof(self->opts), .flow = variant->flow };
}

FIXTURE_TEARDOWN(reader)
{
	close(self->fd);
}

static struct rawpmu_passes *open_passes(FIXTURE_DATA(reader) * self)
{
	return rawpmu_passes_open((const char *[]){ self->path }, 1, &self->opts, &self->error);
}

static int64_t number_at(const struct ArrowArray *column, int64_t row)
{
	const uint8_t *known = column->buffers[0];

	return known && !(known[row / 8] >> row % 8 & 1) ?
		       RAWPMU_NO_COUNT :
		       ((const int64_t *)column->buffers[1])[row];
}

/* Takes a batch, and returns how many of its rows are wrong, or -1 if there is none. */
static int check_next(struct ArrowArrayStream *stream, int64_t *rows)
{
	struct ArrowArray batch;
	int wrong = 0;

	if (stream->get_next(stream, &batch) || !batch.release)
		return -1;
	for (int64_t i = 0; i < batch.length; i++, ++*rows)
		wrong += number_at(batch.children[SHEET_TAG], i) != *rows ||
			 number_at(batch.children[NS], i) != STAGES + *rows ||
			 number_at(batch.children[CYCLES], i) !=
				 (*rows % MIGRATE_EVERY ? STAGES : RAWPMU_NO_COUNT);
	batch.release(&batch);
	return wrong;
}

TEST_F(reader, long_streams_take_turns_and_outlive_their_selection)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowArrayStream streams[2];
	int64_t rows[2] = { 0 };
	int batches = 0;

	ASSERT_NE(NULL, passes) TH_LOG("%s", self->error.text);
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, rawpmu_passes_stream(passes, &streams[i], NULL));
	rawpmu_passes_close(passes);
	for (; rows[1] < PASSES; batches++)
		ASSERT_EQ(0, check_next(&streams[batches % 2], &rows[batches % 2]));
	EXPECT_GT(batches, 2 * 4);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(PASSES, rows[i]);
		EXPECT_EQ(-1, check_next(&streams[i], &rows[i]));
		EXPECT_EQ(-1, check_next(&streams[i], &rows[i]));
		EXPECT_EQ(NULL, streams[i].get_last_error(&streams[i]));
		streams[i].release(&streams[i]);
		EXPECT_TRUE(!streams[i].release);
	}
}

static size_t bytes_read;

static void count_bytes(const struct capture *capture, size_t more_bytes)
{
	__atomic_add_fetch(&bytes_read, more_bytes, __ATOMIC_RELAXED);
}

TEST_F(reader, long_stream_is_not_read_on_after_its_release)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowArrayStream stream;
	size_t before, chunk_bytes;
	int64_t rows = 0;

	ASSERT_EQ(0, rawpmu_passes_stream(passes, &stream, NULL));
	passes->capture.progress = count_bytes;
	chunk_bytes = passes->view.recorded->chunks->bytes;
	EXPECT_EQ(0, check_next(&stream, &rows));
	before = bytes_read;
	EXPECT_GT(before, 0);
	EXPECT_LT(before + 2 * chunk_bytes, (size_t)lseek(self->fd, 0, SEEK_END));
	stream.release(&stream);
	EXPECT_LE(bytes_read, before + chunk_bytes);
	rawpmu_passes_close(passes);
}

TEST_F(reader, long_capture_that_shrinks_fails_and_gives_no_wrong_row)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowArrayStream stream;
	struct ArrowArray batch;
	int64_t rows = 0;
	int wrong;

	ASSERT_EQ(0, rawpmu_passes_stream(passes, &stream, NULL));
	ASSERT_EQ(0, ftruncate(self->fd, lseek(self->fd, 0, SEEK_END) / 2));
	while ((wrong = check_next(&stream, &rows)) >= 0)
		EXPECT_EQ(0, wrong);
	EXPECT_GT(rows, 0);
	EXPECT_LE(rows, PASSES / 2);
	EXPECT_EQ(EBADMSG, stream.get_next(&stream, &batch));
	EXPECT_HAS(stream.get_last_error(&stream), "it has shrunk");
	stream.release(&stream);
	rawpmu_passes_close(passes);
}

TEST_F(reader, a_moved_column_and_field_outlive_the_rest)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowSchema schema, field;
	struct ArrowArrayStream stream;
	struct ArrowArray batch, column;

	ASSERT_EQ(0, rawpmu_passes_stream(passes, &stream, NULL));
	ASSERT_EQ(0, stream.get_schema(&stream, &schema));
	ASSERT_EQ(0, stream.get_next(&stream, &batch));
	EXPECT_EQ(schema.n_children, batch.n_children);
	EXPECT_GE(schema.n_children, COLUMNS);
	field = *schema.children[CYCLES];
	column = *batch.children[CYCLES];
	schema.children[CYCLES]->release = NULL;
	batch.children[CYCLES]->release = NULL;
	schema.release(&schema);
	batch.release(&batch);
	stream.release(&stream);
	rawpmu_passes_close(passes);

	EXPECT_STREQ("cycles", field.name);
	EXPECT_EQ(1, column.null_count);
	EXPECT_EQ(RAWPMU_NO_COUNT, number_at(&column, 0));
	EXPECT_EQ(STAGES, number_at(&column, MIGRATE_EVERY - 1));
	field.release(&field);
	column.release(&column);
}

/* A thread that took the signal would end the process. */
TEST_F(reader, a_waiting_stream_takes_no_signal)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowArrayStream stream;
	sigset_t wanted, before;
	int64_t rows = 0;
	int signal;

	ASSERT_EQ(0, rawpmu_passes_stream(passes, &stream, NULL));
	EXPECT_EQ(0, check_next(&stream, &rows));
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &wanted, &before);
	EXPECT_FALSE(sigismember(&before, SIGUSR1));
	kill(getpid(), SIGUSR1);
	EXPECT_EQ(0, sigwait(&wanted, &signal));
	stream.release(&stream);
	rawpmu_passes_close(passes);
}

TEST_F(reader, a_forked_child_is_refused_and_does_not_hang)
{
	struct rawpmu_passes *passes = open_passes(self);
	struct ArrowArrayStream stream;
	struct ArrowArray batch;
	int64_t rows = 0;
	int status;

	ASSERT_EQ(0, rawpmu_passes_stream(passes, &stream, NULL));
	EXPECT_EQ(0, check_next(&stream, &rows));
	if (!fork()) {
		bool refused = stream.get_next(&stream, &batch) == ECHILD;

		stream.release(&stream);
		_exit(!refused || !rawpmu_passes_stream(passes, &stream, NULL));
	}
	wait(&status);
	EXPECT_EQ(0, status);
	stream.release(&stream);
	rawpmu_passes_close(passes);
}

TEST_F(reader, options_may_be_older_or_newer)
{
	const char *paths[] = { self->path, NULL };
	struct {
		struct rawpmu_passes_opts known;
		uint64_t later;
	} newer = { .known = { sizeof(newer), .flow = variant->flow } };
	struct rawpmu_passes *passes = rawpmu_passes_open(paths, 1, &newer.known, NULL);

	EXPECT_HAS(rawpmu_passes_description(passes), "\"passes\":1000,");
	rawpmu_passes_close(passes);
	newer.later = 1;
	EXPECT_EQ(NULL, rawpmu_passes_open(paths, 1, &newer.known, &self->error));
	EXPECT_HAS(self->error.text, "upgrade the library");

	self->opts.where = "beyond the size";
	self->opts.size = offsetof(struct rawpmu_passes_opts, where);
	passes = open_passes(self);
	EXPECT_NE(NULL, passes);
	EXPECT_EQ(0, self->error.code);
	rawpmu_passes_close(passes);
	self->opts.size = 0;
	EXPECT_EQ(NULL, open_passes(self));
	EXPECT_HAS(self->error.text, "opts.size is 0");
}

TEST(null_arguments_are_errors)
{
	struct ArrowArrayStream stream;
	struct rawpmu_error error;

	EXPECT_EQ(NULL, rawpmu_passes_open(NULL, 0, NULL, NULL));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(NULL, rawpmu_passes_open((const char *[]){ NULL }, 1, NULL, &error));
	EXPECT_STREQ("path 0 is NULL", error.text);
	EXPECT_EQ(-1, rawpmu_passes_stream(NULL, &stream, &error));
	EXPECT_STREQ("the selection is NULL", error.text);
	EXPECT_STREQ("", rawpmu_passes_description(NULL));
	rawpmu_passes_close(NULL);
}

TEST_HARNESS_MAIN
