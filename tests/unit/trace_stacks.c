// SPDX-License-Identifier: MIT
/* Pending stacks meet their later parts, and stacks and locations keep to their limits. */
#include <pthread.h>

#include "trace_content.h"

#define POOL 4096

static struct trace_mapping mappings[8];
static struct trace_frame pool[POOL];
static struct trace_thread thread;

struct draft {
	int fd;
	struct trace_writer *writer;
	struct content expected;
};

static struct draft draft_begin(void)
{
	struct draft draft = { .fd = memfd_create("trace", 0) };
	struct trace_session session = { .stacks = TRACE_STACKS_DWARF };

	for (uint32_t i = 0; i < ARRAY_SIZE(mappings); i++)
		mappings[i] = (struct trace_mapping){ .module = i, .start = random_number() };
	for (size_t i = 0; i < POOL; i++)
		pool[i] = (struct trace_frame){ random_number(), &mappings[i % 8], i % 2 };
	draft.writer = trace_writer_create(draft.fd, "t.tb");
	trace_write_session(draft.writer, &session);
	on_session(&draft.expected, &session);
	return draft;
}

static void draft_free(struct draft *draft)
{
	content_free(&draft->expected);
	trace_writer_destroy(draft->writer);
	close(draft->fd);
}

#define DRAFT(name) CLEANUP(draft_free) struct draft name = draft_begin()

/* Writes a sample with one stack, and expects to read it with the other. */
static void sample_write(struct draft *draft, struct trace_stack written, struct trace_stack read)
{
	struct trace_sample sample = { .address = draft->expected.samples.count,
				       .thread = &thread,
				       .mapping = mappings,
				       .stack = &written };

	trace_write_samples(draft->writer, &sample, 1);
	sample.stack = &read;
	on_samples(&draft->expected, &sample, 1);
}

static int hash_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Joined samples come in another order. */
static void assert_same_samples(struct content *read, struct content *expected)
{
	assert_int_equal(read->samples.count, expected->samples.count);
	vec_sort(&read->samples, hash_compare);
	vec_sort(&expected->samples, hash_compare);
	assert_memory_equal(read->samples.items, expected->samples.items,
			    read->samples.count * sizeof(uint64_t));
}

static void assert_read_from(int fd, struct content *expected)
{
	CLEANUP(content_free) struct content read = { 0 };

	assert_null(content_read(&read, fd));
	assert_int_equal(read.damage.count, 0);
	assert_int_equal(read.facts, expected->facts);
	assert_same_samples(&read, expected);
}

static void assert_read_back(struct draft *draft)
{
	assert_null(trace_writer_flush(draft->writer));
	lseek(draft->fd, 0, SEEK_SET);
	assert_read_from(draft->fd, &draft->expected);
	lseek(draft->fd, 0, SEEK_END);
}

struct feed {
	struct buffer file;
	int ends[2];
};

static void *feed_run(void *context)
{
	struct feed *feed = context;
	CLEANUP_FCLOSE FILE *out = fdopen(feed->ends[1], "w");

	fwrite(feed->file.items, 1, feed->file.count, out);
	return NULL;
}

static void assert_read_back_through_pipe(struct draft *draft)
{
	struct feed feed = { 0 };
	pthread_t feeder;

	file_load(&feed.file, draft->fd);
	assert_int_equal(pipe(feed.ends), 0);
	assert_int_equal(pthread_create(&feeder, NULL, feed_run, &feed), 0);
	assert_read_from(feed.ends[0], &draft->expected);
	pthread_join(feeder, NULL);
	close(feed.ends[0]);
	vec_free(&feed.file);
}

struct later {
	uint64_t ticket;
	struct trace_stack stack;
};

/* A part of the stacks is whole at once, and a part never gets its rest. */
static void pending_write(struct draft *draft, size_t count, size_t per_flush, size_t lag)
{
	VEC(struct later) owed = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct trace_stack whole = { .frames = pool + random_next() % 64,
					     .count = random_next() % 12,
					     .end = random_next() % TRACE_STACK_PENDING };
		struct trace_stack first = { whole.frames, random_next() % (whole.count + 1),
					     TRACE_STACK_PENDING, .ticket = i * 48 };
		struct later later = { first.ticket, whole };
		uint64_t fate = random_next() % 8;

		later.stack.frames += first.count;
		later.stack.count -= first.count;
		sample_write(draft, fate == 0 ? whole : first, fate == 1 ? first : whole);
		if (fate > 1)
			vec_push(&owed, later);
		while (owed.count > (i + 1 < count ? lag : 0)) {
			struct later *paid = &owed.items[random_next() % owed.count];

			trace_write_later_stack(draft->writer, paid->ticket, &paid->stack);
			*paid = owed.items[--owed.count];
		}
		if (i % per_flush == 0)
			assert_null(trace_writer_flush(draft->writer));
	}
	vec_free(&owed);
}

static void pending_stacks_are_joined_from_a_file_or_a_pipe(void **state)
{
	static const size_t shapes[][3] = {
		{ 1, 1, 0 },
		{ 300, 1, 20 },
		{ 5000, 200, 500 },
		{ 70000, 70000, 70000 },
		{ 250000, 500, 100000 },
	};
	const struct trace_end end = { 1, 2, 3 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		DRAFT(draft);

		pending_write(&draft, shapes[i][0], shapes[i][1], shapes[i][2]);
		assert_read_back(&draft);
		assert_null(trace_writer_finish(draft.writer, &end));
		on_end(&draft.expected, &end);
		assert_read_back_through_pipe(&draft);
	}
}

static void a_damaged_later_block_leaves_only_its_stacks_pending(void **state)
{
	const struct trace_stack whole = { .frames = pool, .count = 5 };
	const struct trace_stack rest = { .frames = pool + 2, .count = 3 };
	struct buffer file = { 0 };
	uint64_t damaged_at = 0;

	(void)state;
	DRAFT(draft);
	for (uint64_t ticket = 0; ticket < 3; ticket++) {
		struct trace_stack first = { pool, 2, TRACE_STACK_PENDING, .ticket = ticket };

		sample_write(&draft, first, ticket == 1 ? first : whole);
		trace_write_later_stack(draft.writer, ticket, &rest);
		assert_null(trace_writer_flush(draft.writer));
		if (ticket == 1)
			damaged_at = trace_writer_bytes(draft.writer) - 1;
	}
	file_load(&file, draft.fd);
	file.items[damaged_at] ^= 1;
	CONTENT_READ(read, file.items, file.count);
	assert_int_equal(read.damage.count, 1);
	assert_same_samples(&read, &draft.expected);
	vec_free(&file);
}

static void a_stack_past_the_limit_is_cut_and_marked(void **state)
{
	const struct trace_stack full = { .frames = pool, .count = TRACE_MAX_FRAMES };
	const struct trace_stack cut = { pool, TRACE_MAX_FRAMES, TRACE_STACK_TOO_DEEP,
					 .ticket = 0 };

	(void)state;
	DRAFT(draft);
	sample_write(&draft, full, full);
	sample_write(&draft, (struct trace_stack){ .frames = pool, .count = POOL }, cut);
	for (uint32_t over = 0; over < 2; over++) {
		struct trace_stack rest = { .frames = pool + 9, .count = full.count - 9 + over };

		sample_write(&draft,
			     (struct trace_stack){ pool, 9, TRACE_STACK_PENDING, .ticket = over },
			     over ? cut : full);
		trace_write_later_stack(draft.writer, over, &rest);
	}
	assert_read_back(&draft);
}

/* Some have no frame in common, and some all but one, which costs few bytes and much memory. */
static void deep_stacks_are_spread_over_blocks_that_can_be_read(void **state)
{
	(void)state;
	DRAFT(draft);
	for (size_t i = 0; i < 1500; i++) {
		struct trace_stack stack = { .frames = pool, .count = TRACE_MAX_FRAMES };

		for (size_t frame = 0; frame < (i < 300 ? stack.count : 1); frame++)
			pool[frame].address = random_next();
		sample_write(&draft, stack, stack);
	}
	assert_read_back(&draft);
}

static void a_stack_that_repeats_or_shares_its_callers_costs_little(void **state)
{
	const size_t samples = 10000, depth = 200;

	(void)state;
	DRAFT(draft);
	for (size_t i = 0; i < samples; i++) {
		uint32_t left_out = random_next() % 100;
		struct trace_stack stack = { .frames = pool + left_out, .count = depth - left_out };

		sample_write(&draft, stack, stack);
	}
	assert_read_back(&draft);
	assert_in_range(trace_writer_bytes(draft.writer), 1, 3 * samples + 10 * depth);
}

static void stream_put(struct buffer *body, enum stack_stream stream, const struct buffer *bytes)
{
	size_t start = buffer_begin_record(body, RECORD_STACK_STREAMS + stream);

	buffer_put(body, bytes->items, bytes->count);
	buffer_end_record(body, start);
}

/* Whether the reader takes this many stacks of one frame over and over, none sharing a node. */
static bool recursions_are_taken(size_t count, size_t depth)
{
	CLEANUP(content_free) struct content read = { 0 };
	struct buffer streams[NR_STACK_STREAMS] = { 0 }, body = { 0 };

	buffer_put_fixed(&streams[STREAM_REGIONS], 0, 5);
	buffer_put_number(&streams[STREAM_FRAME_REGIONS], 0);
	buffer_put_number(&streams[STREAM_FRAME_OFFSETS], 0);
	for (size_t i = 0; i < count; i++) {
		buffer_put_number(&streams[STREAM_BASES], TRACE_STACK_WHOLE);
		buffer_put_number(&streams[STREAM_LENGTHS], depth);
		buffer_put_number(&streams[STREAM_TICKETS], 2);
	}
	for (size_t i = 0; i < count * depth; i++)
		buffer_put_number(&streams[STREAM_CALLS], i ? CALL_AS_BEFORE + 1 : CALL_NEW_FRAME);
	for (size_t i = 0; i < NR_STACK_STREAMS; i++) {
		stream_put(&body, i, &streams[i]);
		vec_free(&streams[i]);
	}
	block_read_back(&read, BLOCK_LATER_STACKS, &body);
	vec_free(&body);
	return !read.damage.count;
}

static void a_block_past_a_limit_is_damage(void **state)
{
	(void)state;
	assert_true(recursions_are_taken(BLOCK_MAX_FRAMES / TRACE_MAX_FRAMES, TRACE_MAX_FRAMES));
	assert_false(
		recursions_are_taken(BLOCK_MAX_FRAMES / TRACE_MAX_FRAMES + 1, TRACE_MAX_FRAMES));
	assert_false(recursions_are_taken(1, TRACE_MAX_FRAMES + 1));
	assert_true(recursions_are_taken(BLOCK_MAX_SAMPLES, 1));
	assert_false(recursions_are_taken(BLOCK_MAX_SAMPLES + 1, 1));
}

static void locations_fit_their_blocks_or_are_refused(void **state)
{
	CLEANUP_FREE char *text = memset(xcalloc(TRACE_MAX_STRING + 1, 1), 'n', TRACE_MAX_STRING);
	struct trace_line lines[TRACE_MAX_INLINED + 1];
	struct trace_location location = { .lines = lines };
	char name[16];

	(void)state;
	DRAFT(draft);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		lines[i] = (struct trace_line){ text + i, "", 1 };
	assert_false(trace_write_location(draft.writer, &location));
	location.count = TRACE_MAX_INLINED + 1;
	assert_false(trace_write_location(draft.writer, &location));
	for (location.count = TRACE_MAX_INLINED; location.offset < 3; location.offset++) {
		text[ARRAY_SIZE(lines)]++;
		assert_true(trace_write_location(draft.writer, &location));
		on_location(&draft.expected, &location);
	}
	lines[0].file = lines[1].file = text;
	assert_false(trace_write_location(draft.writer, &location));

	lines[0] = (struct trace_line){ name, "a.c", 1 };
	for (location.count = 1; location.offset < BLOCK_MAX_STRINGS + 9; location.offset++) {
		snprintf(name, sizeof(name), "%x", (unsigned int)location.offset);
		assert_true(trace_write_location(draft.writer, &location));
		on_location(&draft.expected, &location);
	}
	assert_read_back(&draft);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(pending_stacks_are_joined_from_a_file_or_a_pipe),
		TEST(a_damaged_later_block_leaves_only_its_stacks_pending),
		TEST(a_stack_past_the_limit_is_cut_and_marked),
		TEST(deep_stacks_are_spread_over_blocks_that_can_be_read),
		TEST(a_stack_that_repeats_or_shares_its_callers_costs_little),
		TEST(a_block_past_a_limit_is_damage),
		TEST(locations_fit_their_blocks_or_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
