// SPDX-License-Identifier: MIT
/* Packed chunks: that they lose nothing, how small they are, and what a damaged one may cost. */
#include "tests/support/harness.h"
#include "tests/support/noisy_program.h"
#include "tests/support/repack.h"

#include <unistd.h>

enum {
	TAIL_EVENTS = BIT(CYCLES) | BIT(INSTRUCTIONS) | BIT(DATA) | BIT(BRANCH) | BIT(CODE) |
		      BIT(TLB) | BIT(KERNEL)
};

/* Every difference that a reader can take of a record, and every other byte of it. */
static uint64_t digest_of(const struct record *record, const struct record_layout *layout)
{
	size_t after = sizeof(*record) + cursor_after(layout, layout->marks);
	uint64_t digest = 0;

	for (size_t i = 0; i < record_bytes(layout); i++)
		if (i < sizeof(*record) || i >= after)
			digest = hash_of(digest + ((const uint8_t *)record)[i]);
	for (unsigned int q = 0; q <= layout->counters; q++)
		for (unsigned int point = 1; point <= layout->marks + 1; point++)
			if (q <= layout->mark_counters || point > layout->marks)
				digest = hash_of(digest +
						 record_difference(record, layout, 0, point, q));
	return digest;
}

/* Each word is constant, counts up, wanders, or is any bits at all. */
static void fill_with_nonsense(uint32_t *words, size_t count, size_t row_words, uint64_t *random)
{
	for (size_t column = 0; column < row_words; column++) {
		uint32_t value = next_random(random), style = next_random(random) % 5;

		for (size_t row = 0; row < count; row++)
			words[row * row_words + column] = value +=
				style < 2 ? style :
					    next_random(random) >> (style == 2 ? 58 :
								    style == 3 ? 47 :
										 0);
	}
}

TEST(any_records_of_any_layout_come_back)
{
	struct column_writer *writer = column_writer_new();
	uint64_t random = 1;

	for (int trial = 0; trial < 150; trial++) {
		struct record_layout layout = { next_random(&random) % 9,
						.marks = next_random(&random) % 5,
						.values = next_random(&random) % 5,
						.spare_bytes = 8 * (next_random(&random) % 3) };
		struct chunk_contents contents = {
			.count = trial < 3 ? 1U + trial : 1 + next_random(&random) % 600
		};
		struct column_reader reader = { 0 };
		uint64_t *digests = calloc(contents.count, sizeof(*digests));
		size_t bytes;
		uint8_t *frame;

		layout.mark_counters = trial % 3 ? layout.counters : 0;
		layout.chosen_from = trial % 4 ? 0 : layout.counters + 1;
		contents.records = calloc(contents.count, record_bytes(&layout));
		fill_with_nonsense(contents.records, contents.count, record_bytes(&layout) / 4,
				   &random);
		for (size_t i = 0; i < contents.count; i++)
			digests[i] = digest_of(record_of(contents.records, &layout, i), &layout);
		put_contents(writer, &layout, &contents);
		memset(contents.records, 0xa5, contents.count * record_bytes(&layout));
		frame = malloc(most_frame_bytes(&layout, &contents));
		bytes = ZSTD_decompress(frame, most_frame_bytes(&layout, &contents),
					writer->frame.dst, writer->frame.pos);
		ASSERT_FALSE(writer->failed || ZSTD_isError(bytes));
		reader = (struct column_reader){ frame, .end = frame + bytes };
		get_contents(&reader, &layout, &contents);
		ASSERT_FALSE(reader.failed);
		for (size_t i = 0; i < contents.count; i++)
			ASSERT_EQ(digests[i],
				  digest_of(record_of(contents.records, &layout, i), &layout));
		free(frame);
		free(digests);
		free(contents.records);
	}
	column_writer_free(writer);
}

static struct capture three_stages(uint64_t *seed, uint32_t counted, unsigned int passes)
{
	struct synthetic *s = synthetic_start(-1);
	struct program program;

	do
		program = make_program(++*seed);
	while (program.stages != 3);
	program.tag_style = *seed % TAG_STYLES;
	start_stream(s, &program, 0, counted);
	for (unsigned int i = 0; i < passes; i++) {
		struct made_pass pass = ordinary_pass(&program, i);

		write_pass(s, &program, &pass, counted);
	}
	return synthetic_finish(s);
}

TEST(a_three_stage_pass_keeps_to_its_budget_of_bytes)
{
	enum { PASSES = 10000 };
	uint64_t seed = 0;

	for (int trial = 0; trial < 12; trial++) {
		bool counts = trial % 2;
		struct capture plain = three_stages(&seed, counts ? TAIL_EVENTS : 0, PASSES);
		struct capture packed = repack(&plain, 0, 0, false);

		EXPECT_EQ(counts ? 168 : 56, record_bytes(&plain.streams[0]->layout));
		EXPECT_EQ(PASSES, packed.regions->passes);
		EXPECT_LE(packed.files->size, PASSES * (counts ? 40 : 16));
		printf("# seed %llu, tags %d, %s counters: %.1f bytes a pass\n",
		       (unsigned long long)seed, (int)(seed % TAG_STYLES), counts ? "seven" : "no",
		       (double)packed.files->size / PASSES);
		capture_close(&packed);
		capture_close(&plain);
	}
}

static void add_to_digest(const struct pass *pass, void *digest)
{
	*(uint64_t *)digest = hash_of(*(uint64_t *)digest + pass->sequence + pass->values[0] +
				      digest_of(pass->record, &pass->stream->layout));
}

static int read_all(const struct capture *capture, uint64_t *digest, struct rawpmu_error *error)
{
	struct selection all = select_all(capture, capture->regions);

	*digest = 0;
	return each_pass(&all, add_to_digest, digest, error);
}

TEST(batches_are_gathered_into_chunks_without_a_change)
{
	uint64_t seed = 0, before, after;
	struct capture plain = three_stages(&seed, TAIL_EVENTS, 20000);
	struct capture packed = repack(&plain, 0, 0, false);

	ASSERT_EQ(0, read_all(&plain, &before, NULL) ?: read_all(&packed, &after, NULL));
	EXPECT_EQ(before, after);
	EXPECT_EQ(20000 / (WANTED_CHUNK_BYTES / 168) + 1, packed.regions->chunk_count);
	capture_close(&packed);
	capture_close(&plain);
}

/* A chunk that says it has @count records, and whose frame unpacks to so many @zeros. */
static int open_bomb(uint32_t count, size_t zeros, struct rawpmu_error *error)
{
	struct synthetic *s = synthetic_start(-1);
	struct {
		struct chunk_header header;
		struct passes_payload payload;
		char frame[8192];
	} __attribute__((packed)) bomb = { .payload = { .encoding = ENCODING_PACKED,
							.count = count } };
	void *nothing = calloc(1, zeros);
	size_t bytes = sizeof(bomb.payload) +
		       ZSTD_compress(bomb.frame, sizeof(bomb.frame), nothing, zeros, 1);
	struct capture capture;
	uint64_t digest;
	int result;

	synthetic_stream(s, 0, 32, "cycles,instructions");
	bomb.header =
		(struct chunk_header){ CHUNK_PASSES, 0, bytes,
				       checksum(0, (char *)&bomb + sizeof(bomb.header), bytes), 0 };
	bomb.header.crc = checksum(0, &bomb, offsetof(struct chunk_header, crc));
	if (write(s->writer.fd, &bomb, sizeof(bomb.header) + bytes) < 0)
		abort();
	result = capture_open(&capture, s->writer.fd, "bomb", error) ?:
			 read_all(&capture, &digest, error);
	capture_close(&capture);
	free(nothing);
	free(s);
	return result;
}

TEST(a_chunk_cannot_unpack_to_more_than_its_limit)
{
	enum {
		RECORD_BYTES = 440,
		COLUMNS = 6 + (RECORD_BYTES - 48) / 4,
		SOUND = RECORD_BYTES + 9 * COLUMNS
	};
	struct rawpmu_error error;

	EXPECT_EQ(0, open_bomb(CHUNK_MAX_BYTES / RECORD_BYTES, SOUND, &error));
	EXPECT_EQ(-EBADMSG, open_bomb(CHUNK_MAX_BYTES / RECORD_BYTES + 1, SOUND, &error));
	EXPECT_HAS(error.text, "do not fit");
	EXPECT_EQ(-EBADMSG, open_bomb(UINT32_MAX, SOUND, &error));
	EXPECT_EQ(-EBADMSG, open_bomb(0, SOUND, &error));
	EXPECT_EQ(-EBADMSG, open_bomb(2, SOUND - 1, &error));
	EXPECT_EQ(-EBADMSG, open_bomb(2, SOUND + 1, &error));
	EXPECT_EQ(-EBADMSG, open_bomb(2, 64 << 20, &error));
	EXPECT_HAS(error.text, "does not unpack");
}

TEST_HARNESS_MAIN
