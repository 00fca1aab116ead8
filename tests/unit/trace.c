// SPDX-License-Identifier: MIT
/* What is written is what is read, and no cut or damage makes the reader say anything else. */
#include "trace_content.h"

#define POOL 300
#define FLUSHES 4
#define PER_FLUSH ((size_t)20)

struct fixture {
	struct buffer file;
	struct content written;
	uint64_t flushed_at[FLUSHES];
};

static void fixture_free(struct fixture *fixture)
{
	vec_free(&fixture->file);
	content_free(&fixture->written);
}

/* Each form, in intervals that follow each other, jump, and change their sockets. */
static void traffic_write(struct trace_writer *writer, struct content *written)
{
	double mb_s = (double)(random_next() % 1000000000) / 1000;
	const struct socket_traffic sockets[] = {
		{ 0, { TRAFFIC_COUNTED, mb_s + 0.5, mb_s, 0.5, 100 } },
		{ 3, { TRAFFIC_COUNTED, mb_s, NAN, NAN, 12.5 } },
		{ 4, traffic_unknown(TRAFFIC_DISTURBED) },
		{ UINT32_MAX, traffic_unknown(TRAFFIC_UNCOUNTED) },
	};
	struct traffic_interval interval = { .planned_ns = NS_PER_MS, .sockets = sockets };

	for (uint32_t i = 0; i < 6; i++) {
		interval.start_ns = i % 4 ? interval.end_ns : random_next() % NS_PER_S * NS_PER_US;
		interval.end_ns = interval.start_ns + (1 + random_next() % 99999) * NS_PER_US;
		interval.nr_sockets = i < 2 ? 1 : ARRAY_SIZE(sockets);
		trace_write_traffic(writer, &interval);
		on_traffic(written, &interval);
	}
}

/* Locations that share all, some or none of their lines with the one before. */
static void sources_write(struct trace_writer *writer, struct content *written)
{
	struct trace_jit_code code = { random_number(), random_number(), random_number(),
				       random_number(), TRACE_UNKNOWN,	 random_text() };
	struct trace_task task = { 7, UINT32_MAX, random_number(), random_number(), random_text() };
	struct trace_line lines[4] = { { NULL, NULL, UINT32_MAX } };

	trace_write_jit_code(writer, &code);
	on_jit_code(written, &code);
	trace_write_task(writer, &task);
	on_task(written, &task);
	for (int i = 0; i < 8; i++) {
		uint32_t count = 1 + random_next() % ARRAY_SIZE(lines);
		struct trace_location location = { (uint32_t)random_number(), random_number(),
						   lines + ARRAY_SIZE(lines) - count, count };

		lines[random_next() % ARRAY_SIZE(lines)] =
			(struct trace_line){ random_text(), random_text(),
					     (uint32_t)random_number() };
		assert_true(trace_write_location(writer, &location));
		on_location(written, &location);
	}
}

static void facts_write(struct trace_writer *writer, struct content *written)
{
	struct trace_symbol symbol = { (uint32_t)random_number(), random_number(), random_number(),
				       random_text() };
	struct trace_module module = { .id = (uint32_t)random_number(),
				       .kind = random_next() % 7,
				       .path = random_text(),
				       .identity_kind = random_next() % 3,
				       .identity_size = random_next() % (TRACE_MAX_IDENTITY + 1),
				       .identity = { 1, 0, (uint8_t)random_next() },
				       .why_unnamed = random_text(),
				       .nr_segments = random_next() % (TRACE_MAX_SEGMENTS + 1),
				       .segments = { { 1, random_number(), 3 } } };
	struct trace_gap gap = { random_next() % 8, (uint32_t)random_number(), random_number(),
				 TRACE_UNKNOWN, random_number() };
	struct trace_cpu_totals totals = { 1099, random_number(), 1, 2, 3, 4, 5, TRACE_UNKNOWN };
	struct trace_event_times times = { 255, random_number(), random_number() };
	struct trace_note note = { random_next() % 2, random_text(), random_text() };
	struct trace_mark mark = { random_number(), random_text() };

	trace_write_note(writer, &note);
	on_note(written, &note);
	trace_write_mark(writer, &mark);
	on_mark(written, &mark);
	trace_write_symbol(writer, &symbol);
	on_symbol(written, &symbol);
	trace_write_module(writer, &module);
	on_module(written, &module);
	trace_write_gap(writer, &gap);
	on_gap(written, &gap);
	trace_write_cpu_totals(writer, &totals);
	on_cpu_totals(written, &totals);
	trace_write_event_times(writer, &times);
	on_event_times(written, &times);
	traffic_write(writer, written);
	sources_write(writer, written);
}

/* Each field jumps once in calm samples, and otherwise behaves as in a real recording. */
static void samples_write(struct trace_writer *writer, struct content *written, size_t count,
			  uint64_t calm, bool with_stacks)
{
	static struct trace_frame frames[POOL];
	static struct trace_stack stacks[POOL];
	static struct trace_thread threads[POOL];
	static struct trace_mapping mappings[POOL];
	CLEANUP_FREE struct trace_sample *samples = xcalloc(count, sizeof(*samples));
	struct trace_sample now = { .thread = threads, .mapping = mappings };

	for (size_t i = 0; i < POOL; i++) {
		threads[i] = (struct trace_thread){ .pid = (uint32_t)random_number(),
						    .tid = (uint32_t)random_number(),
						    .process = random_number(),
						    .name = random_text(),
						    .process_name = random_text() };
		mappings[i] = (struct trace_mapping){ .module = (uint32_t)random_number(),
						      .unmapped = random_next() % 4,
						      .start = random_number(),
						      .file_offset = random_number() };
		frames[i] = (struct trace_frame){ random_number(), &mappings[i / 8], i % 3 };
		/* Sixteen at a time end in the same frames. */
		stacks[i] = (struct trace_stack){ .frames = frames + i / 16 + 4 - i % 5,
						  .count = i % 5,
						  .end = i % 2 * (i / 16 % 6) };
		if (i % 2) {
			threads[i].inner_pid = (uint32_t)random_number();
			threads[i].inner_tid = (uint32_t)random_number();
			threads[i].cgroup = random_text();
			threads[i].container = random_text();
		}
	}
#define JUMP(field, value) (now.field = random_next() % calm ? now.field : (value))
	for (size_t i = 0; i < count; i++) {
		now.time_ns += i % 7 ? random_next() % 300000 : (65533 + i % 4) * NS_PER_US;
		now.address ^= random_next() % 4096;
		JUMP(time_ns, random_number());
		JUMP(address, random_number());
		JUMP(weight, random_number());
		JUMP(thread, &threads[random_next() % POOL]);
		JUMP(mapping, &mappings[random_next() % POOL]);
		JUMP(cpu, (uint32_t)random_number());
		JUMP(event, (uint8_t)(random_number() % TRACE_WAIT_BLOCKED));
		JUMP(mode, (uint8_t)(random_next() % 3));
		if (with_stacks)
			JUMP(stack, i % 9 ? &stacks[random_next() % POOL] : NULL);
		samples[i] = now;
	}
	trace_write_samples(writer, samples, count / 3);
	trace_write_samples(writer, samples + count / 3, count - count / 3);
	on_samples(written, samples, count);
}

static void session_write(struct trace_writer *writer, struct content *written,
			  enum trace_stacks stacks)
{
	struct trace_core_type types[TRACE_MAX_CORE_TYPES];
	struct trace_event events[3];
	struct trace_session session = { .stacks = stacks,
					 .cgroup = random_text(),
					 .events = events,
					 .nr_events = ARRAY_SIZE(events),
					 .core_types = types,
					 .nr_core_types =
						 random_next() % (TRACE_MAX_CORE_TYPES + 1) };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		types[i] = (struct trace_core_type){ random_text(), random_text() };
	for (uint32_t i = 0; i < ARRAY_SIZE(events); i++) {
		events[i] = (struct trace_event){
			random_text(), random_number(),		 (uint32_t)random_number(), i,
			random_text(), (uint32_t)random_number()
		};
		on_event(written, i, &events[i]);
	}
	trace_write_session(writer, &session);
	on_session(written, &session);
}

static void fixture_make(struct fixture *fixture, size_t per_flush, uint64_t calm,
			 enum trace_stacks stacks)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");
	struct trace_end end = { random_number(), TRACE_UNKNOWN, 137 };

	session_write(writer, &fixture->written, stacks);
	for (size_t i = 0; i < FLUSHES; i++) {
		facts_write(writer, &fixture->written);
		samples_write(writer, &fixture->written, per_flush, calm, stacks);
		assert_null(trace_writer_flush(writer));
		fixture->flushed_at[i] = trace_writer_bytes(writer);
	}
	assert_null(trace_writer_finish(writer, &end));
	on_end(&fixture->written, &end);
	file_load(&fixture->file, fd);
	assert_int_equal(trace_writer_bytes(writer), fixture->file.count);
	trace_writer_destroy(writer);
}

#define SMALL_FIXTURE(name)                                \
	CLEANUP(fixture_free) struct fixture name = { 0 }; \
	fixture_make(&(name), PER_FLUSH, 4, TRACE_STACKS_DWARF)

/* All that was read was written, in this order. */
static void assert_nothing_invented(const struct content *read, const struct content *written)
{
	size_t at = 0;

	for (size_t i = 0; i < read->samples.count; i++, at++) {
		while (at < written->samples.count &&
		       written->samples.items[at] != read->samples.items[i])
			at++;
		assert_true(at < written->samples.count);
	}
}

static void what_is_written_is_what_is_read(void **state)
{
	static const uint64_t shapes[][2] = {
		{ 1, 1 }, { 127, 3 }, { 128, 50 }, { 10000, 1 }, { 65536, 500 }, { 70000, 100000 },
	};

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(shapes); i++) {
		CLEANUP(fixture_free) struct fixture fixture = { 0 };

		fixture_make(&fixture, shapes[i / 2][0], shapes[i / 2][1], i % 2);
		CONTENT_READ(read, fixture.file.items, fixture.file.count);
		assert_int_equal(read.samples.count, FLUSHES * shapes[i / 2][0]);
		assert_nothing_invented(&read, &fixture.written);
		assert_int_equal(read.facts, fixture.written.facts);
		assert_true(read.ended && !read.damage.count);
	}
}

static void every_prefix_gives_what_was_flushed(void **state)
{
	(void)state;
	SMALL_FIXTURE(fixture);
	for (size_t size = 1, flushes = 0; size < fixture.file.count; size++) {
		CONTENT_READ(read, fixture.file.items, size);
		flushes += flushes < FLUSHES && size == fixture.flushed_at[flushes];
		assert_int_equal(read.samples.count, flushes * PER_FLUSH);
		assert_nothing_invented(&read, &fixture.written);
		assert_false(read.ended);
		vec_for_each(damage, &read.damage)
			assert_int_equal(damage->kind, TRACE_DAMAGE_CUT);
	}
}

static void a_flipped_bit_is_located_and_costs_one_block_and_no_name(void **state)
{
	(void)state;
	SMALL_FIXTURE(fixture);
	for (size_t at = 0; at < fixture.file.count; at++) {
		fixture.file.items[at] ^= 1U << at % 8;
		CONTENT_READ(read, fixture.file.items, fixture.file.count);
		fixture.file.items[at] ^= 1U << at % 8;
		assert_int_equal(read.damage.count, 1);
		vec_for_each(damage, &read.damage)
			assert_in_range(at, damage->offset, damage->offset + damage->size - 1);
		assert_true(read.samples.count >= (FLUSHES - 1) * PER_FLUSH);
		assert_true(read.nr_symbols >= FLUSHES);
		assert_nothing_invented(&read, &fixture.written);
	}
}

static void removed_bytes_cost_only_their_blocks(void **state)
{
	(void)state;
	for (int whole_blocks = 0; whole_blocks < 2; whole_blocks++) {
		SMALL_FIXTURE(fixture);
		size_t to = fixture.flushed_at[1];
		size_t from = whole_blocks ? fixture.flushed_at[0] : to - 10;

		memmove(fixture.file.items + from, fixture.file.items + to,
			fixture.file.count - to);
		CONTENT_READ(read, fixture.file.items, fixture.file.count - (to - from));
		assert_int_equal(read.samples.count, (FLUSHES - 1) * PER_FLUSH);
		assert_int_equal(read.damage.count, 1);
		vec_for_each(damage, &read.damage)
			assert_int_equal(damage->kind, whole_blocks ? TRACE_DAMAGE_MISSING :
								      TRACE_DAMAGE_CORRUPT);
	}
}

static void repeated_and_foreign_blocks_are_not_counted(void **state)
{
	(void)state;
	SMALL_FIXTURE(ours);
	SMALL_FIXTURE(theirs);
	struct buffer file = { 0 };

	buffer_put(&file, ours.file.items, ours.flushed_at[0]);
	buffer_put(&file, ours.file.items, ours.flushed_at[0]);
	buffer_put(&file, theirs.file.items, theirs.file.count);
	CONTENT_READ(read, file.items, file.count);
	assert_int_equal(read.samples.count, PER_FLUSH);
	assert_true(!read.ended && read.damage.count);
	vec_free(&file);
}

static void unknown_blocks_records_and_fields_are_skipped(void **state)
{
	static const uint8_t records[] = { 99, 2, 7, 7, RECORD_SYMBOL, 6, 1, 2, 3, 'f', 0, 42 };
	CLEANUP(content_free) struct content known = { 0 };
	CLEANUP(content_free) struct content unknown = { 0 };
	struct buffer body = { 0 };

	(void)state;
	buffer_put(&body, records, sizeof(records));
	block_read_back(&known, BLOCK_NAMES, &body);
	assert_int_equal(known.facts, HASH(1, 2, 3, text_hash("f")));
	block_read_back(&unknown, 77, &body);
	assert_int_equal(unknown.extent.skipped_blocks, 1);
	assert_true(!unknown.facts && !unknown.damage.count && !known.damage.count);
	vec_free(&body);
}

/* The checksums hold here, so only the parser stands in the way. */
static void a_malformed_body_is_taken_whole_or_not_at_all(void **state)
{
	(void)state;
	SMALL_FIXTURE(fixture);
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	CLEANUP(block_reader_free) struct block_reader in = { .fd = fd };
	struct buffer body = { 0 };
	struct block block;
	size_t refused = 0;

	assert_true(pwrite(fd, fixture.file.items, fixture.flushed_at[0], 0) > 0);
	while (block_reader_next(&in, UINT64_MAX, &block)) {
		vec_reserve(&body, block.body_size);
		body.count = ZSTD_decompress(body.items, block.body_size, block.payload.at,
					     block.payload.left);
		for (size_t i = 0; i < 4 * body.count; i++) {
			CLEANUP(content_free) struct content read = { 0 };
			uint8_t change = (uint8_t)random_next();
			size_t taken;

			body.items[i / 4] ^= change;
			block_read_back(&read, block.kind, &body);
			body.items[i / 4] ^= change;
			refused += read.damage.count;
			/* A changed event may make waits of some samples. */
			taken = read.samples.count + read.nr_waits;
			assert_false(read.damage.count && (taken || read.facts));
			assert_true(!taken || taken == PER_FLUSH);
		}
	}
	assert_true(refused > 100);
	vec_free(&body);
}

static void a_newer_version_is_refused_by_its_number(void **state)
{
	CLEANUP(content_free) struct content read = { 0 };
	struct buffer file = { 0 };
	struct error *error;

	(void)state;
	buffer_put(&file, FILE_MAGIC, FILE_MAGIC_SIZE);
	buffer_put_fixed(&file, 2, 4);
	buffer_put_fixed(&file, XXH64(file.items, file.count, 0), 4);
	error = content_try(&read, file.items, file.count);
	assert_true(error && strstr(error->cause, "format version 2"));
	error_destroy(error);
	vec_free(&file);
}

static void the_longest_names_are_cut_and_fit_their_blocks(void **state)
{
	CLEANUP_FREE char *name = memset(xcalloc(100001, 1), 'n', 100000);
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");
	struct trace_mapping mapping = { 0 };
	struct buffer file = { 0 };

	(void)state;
	for (uint32_t i = 0; i < 150; i++) {
		struct trace_thread thread = { .tid = i, .name = name };
		struct trace_sample sample = { .thread = &thread, .mapping = &mapping };

		trace_write_samples(writer, &sample, 1);
		trace_write_symbol(writer, &(struct trace_symbol){ .name = name });
	}
	assert_null(trace_writer_flush(writer));
	trace_writer_destroy(writer);
	file_load(&file, fd);
	CONTENT_READ(read, file.items, file.count);
	memcpy(name + TRACE_MAX_STRING - strlen("..."), "...", sizeof("..."));
	assert_int_equal(read.facts, 150 * HASH(0, 0, 0, text_hash(name)));
	assert_int_equal(read.samples.count, 150);
	vec_free(&file);
}

/* Each is sound but for its size, which is at the limit and then one past it. */
static void a_name_or_a_block_past_its_limit_is_damage(void **state)
{
	CLEANUP_FREE uint8_t *filler = memset(xcalloc(BLOCK_MAX_SIZE, 1), 'n', BLOCK_MAX_SIZE);

	(void)state;
	for (size_t excess = 0; excess < 2; excess++) {
		CLEANUP(content_free) struct content named = { 0 };
		CLEANUP(content_free) struct content filled = { 0 };
		struct buffer body = { 0 };
		size_t start = buffer_begin_record(&body, RECORD_SYMBOL);

		/* The first three are its numbers. */
		buffer_put(&body, filler, 3 + TRACE_MAX_STRING + excess);
		buffer_put_number(&body, 0);
		buffer_end_record(&body, start);
		block_read_back(&named, BLOCK_NAMES, &body);
		assert_int_equal(named.damage.count, excess);
		assert_int_equal(named.nr_symbols, !excess);

		/* A record of an unknown type, whose size takes four bytes. */
		body.count = 0;
		start = buffer_begin_record(&body, 'n');
		buffer_put(&body, filler, BLOCK_MAX_SIZE - 5 + excess);
		buffer_end_record(&body, start);
		assert_int_equal(body.count, BLOCK_MAX_SIZE + excess);
		block_read_back(&filled, BLOCK_NAMES, &body);
		assert_int_equal(filled.damage.count, excess);
		vec_free(&body);
	}
}

static void a_failed_write_names_the_file_and_is_remembered(void **state)
{
	CLEANUP_CLOSE int fd = open("/dev/full", O_WRONLY);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");

	(void)state;
	trace_write_session(writer, &(struct trace_session){ 0 });
	for (int i = 0; i < 2; i++) {
		struct error *error = trace_writer_flush(writer);

		assert_true(error && error->number == ENOSPC && strstr(error->cause, "t.tb"));
		error_destroy(error);
	}
	trace_writer_destroy(writer);
}

/* Across pages and blocks, with long steps and steps back in time. */
static void alike_samples_are_read_as_any_others(void **state)
{
	const size_t count = 3 * (size_t)BLOCK_MAX_SAMPLES;
	CLEANUP_FREE struct trace_sample *samples = xcalloc(count, sizeof(*samples));
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");
	struct trace_thread thread = { .pid = 1, .tid = 2, .name = "a", .process_name = "b" };
	struct trace_mapping mapping = { .module = 1, .start = 0x7000, .file_offset = 0x1000 };
	struct trace_sample sample = { .weight = 9, .thread = &thread, .mapping = &mapping };
	struct content written = { 0 }, read = { 0 };

	(void)state;
	for (size_t i = 0; i < count; i++) {
		sample.time_ns += random_next() % (70 * NS_PER_MS);
		sample.time_ns -= i % 1000 == 999 ? 70 * NS_PER_MS : 0;
		sample.address = mapping.start + random_next() % 0x10000;
		samples[i] = sample;
	}
	on_samples(&written, samples, count);
	trace_write_alike(writer, &sample,
			  &(struct trace_points){ &samples->time_ns, &samples->address,
						  sizeof(sample) / sizeof(uint64_t), count });
	assert_null(trace_writer_finish(writer, &(struct trace_end){ 0 }));
	trace_writer_destroy(writer);
	lseek(fd, 0, SEEK_SET);
	assert_null(content_read(&read, fd));
	assert_int_equal(read.samples.count, count);
	assert_memory_equal(read.samples.items, written.samples.items, count * sizeof(uint64_t));
	content_free(&written);
	content_free(&read);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(what_is_written_is_what_is_read),
		TEST(alike_samples_are_read_as_any_others),
		TEST(every_prefix_gives_what_was_flushed),
		TEST(a_flipped_bit_is_located_and_costs_one_block_and_no_name),
		TEST(removed_bytes_cost_only_their_blocks),
		TEST(repeated_and_foreign_blocks_are_not_counted),
		TEST(unknown_blocks_records_and_fields_are_skipped),
		TEST(a_malformed_body_is_taken_whole_or_not_at_all),
		TEST(a_newer_version_is_refused_by_its_number),
		TEST(the_longest_names_are_cut_and_fit_their_blocks),
		TEST(a_name_or_a_block_past_its_limit_is_damage),
		TEST(a_failed_write_names_the_file_and_is_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
