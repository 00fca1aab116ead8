// SPDX-License-Identifier: MIT
/* What is written is what is read, and no cut or damage makes the reader say anything else. */
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <cmocka.h>

#include "trace/block_reader.h"
#include "trace/block_writer.h"
#include "trace/reader.h"
#include "trace/writer.h"
#include "util/vec.h"

#define POOL 300
#define FLUSHES 4
#define PER_FLUSH ((size_t)20)

/* A hash of every field of each sample, and the sum of such hashes for all else. */
struct content {
	VEC(uint64_t) samples;
	uint64_t facts;
	size_t nr_symbols;
	VEC(struct trace_damage) damage;
	bool ended;
	struct trace_extent extent;
};

struct fixture {
	struct buffer file;
	struct content written;
	uint64_t flushed_at[FLUSHES];
};

static uint64_t seed;

static uint64_t random_next(void)
{
	seed++;
	return XXH64(&seed, sizeof(seed), 0);
}

/* Of any magnitude, so that every length of a number occurs. */
static uint64_t random_number(void)
{
	uint64_t shift = random_next() % 64;

	return random_next() >> shift;
}

static const char *random_text(void)
{
	static const char *const texts[] = { "", "a", "kworker/0:1", "\xff\x1b[2J\n", "größe" };

	return texts[random_next() % ARRAY_SIZE(texts)];
}

#define HASH(...) XXH64((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }), 0)

static uint64_t text_hash(const char *text)
{
	return XXH64(text, strlen(text), 0);
}

static void on_samples(void *context, const struct trace_sample *samples, size_t count)
{
	struct content *content = context;

	for (const struct trace_sample *s = samples; s < samples + count; s++)
		vec_push(&content->samples,
			 HASH(s->time_ns / NS_PER_US, s->address, s->weight, s->cpu, s->event,
			      s->mode, s->thread->pid, s->thread->tid, s->thread->process,
			      text_hash(s->thread->name), text_hash(s->thread->process_name),
			      s->mapping->module, s->mapping->unmapped, s->mapping->start,
			      s->mapping->file_offset));
}

static void on_symbol(void *context, const struct trace_symbol *s)
{
	struct content *content = context;

	content->facts += HASH(s->module, s->start, s->size, text_hash(s->name));
	content->nr_symbols++;
}

static void on_module(void *context, const struct trace_module *m)
{
	struct content *content = context;

	content->facts += HASH(m->id, m->kind, text_hash(m->path), m->identity_kind,
			       XXH64(m->identity, m->identity_size, 0), text_hash(m->why_unnamed));
}

static void on_gap(void *context, const struct trace_gap *g)
{
	((struct content *)context)->facts +=
		HASH(g->cause, g->cpu, g->start_ns, g->end_ns, g->count);
}

static void on_cpu_totals(void *context, const struct trace_cpu_totals *t)
{
	((struct content *)context)->facts +=
		HASH(t->cpu, t->taken, t->stored, t->lost, t->filtered, t->throttles,
		     t->throttled_ns, t->handler_ns);
}

static void on_event_times(void *context, const struct trace_event_times *t)
{
	((struct content *)context)->facts += t->event + 3 * t->enabled_ns + 5 * t->running_ns;
}

static uint64_t figure_hash(double figure)
{
	return isnan(figure) ? 1 : (uint64_t)llround(figure * 1000);
}

static void on_traffic(void *context, const struct traffic_interval *interval)
{
	uint64_t hash = interval->start_ns + 3 * interval->end_ns + 5 * interval->planned_ns;

	for (uint32_t i = 0; i < interval->nr_sockets; i++) {
		const struct traffic *t = &interval->sockets[i].traffic;

		hash = hash * 31 + interval->sockets[i].socket + 3 * (uint64_t)t->state +
		       5 * figure_hash(t->total_mb_s) + 7 * figure_hash(t->read_mb_s) +
		       11 * figure_hash(t->write_mb_s) + 13 * figure_hash(t->counted_percent);
	}
	((struct content *)context)->facts += hash;
}

static void on_end(void *context, const struct trace_end *e)
{
	struct content *content = context;

	content->facts += HASH(e->end_ns, e->collector_cpu_ns, e->command_status);
	content->ended = true;
}

static void on_damage(void *context, const struct trace_damage *damage)
{
	vec_push(&((struct content *)context)->damage, *damage);
}

static void content_free(struct content *content)
{
	vec_free(&content->samples);
	vec_free(&content->damage);
}

static void fixture_free(struct fixture *fixture)
{
	vec_free(&fixture->file);
	content_free(&fixture->written);
}

static struct error *content_try(struct content *content, const uint8_t *bytes, size_t size)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_visitor visitor = { .context = content,
					 .samples = on_samples,
					 .symbol = on_symbol,
					 .module = on_module,
					 .gap = on_gap,
					 .cpu_totals = on_cpu_totals,
					 .event_times = on_event_times,
					 .traffic = on_traffic,
					 .end = on_end,
					 .damage = on_damage };

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return trace_read(fd, "t.tb", &visitor, 1, &content->extent);
}

#define CONTENT_READ(name, bytes, size)                    \
	CLEANUP(content_free) struct content name = { 0 }; \
	assert_null(content_try(&(name), bytes, size))

static void file_load(struct buffer *file, int fd)
{
	file->count = (size_t)lseek(fd, 0, SEEK_END);
	vec_reserve(file, file->count);
	assert_int_equal(pread(fd, file->items, file->count, 0), file->count);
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
				       .why_unnamed = random_text() };
	struct trace_gap gap = { random_next() % 5, (uint32_t)random_number(), random_number(),
				 TRACE_UNKNOWN, random_number() };
	struct trace_cpu_totals totals = { 1099, random_number(), 1, 2, 3, 4, 5, TRACE_UNKNOWN };
	struct trace_event_times times = { 255, random_number(), random_number() };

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
}

/* Each field jumps once in calm samples, and otherwise behaves as in a real recording. */
static void samples_write(struct trace_writer *writer, struct content *written, size_t count,
			  uint64_t calm)
{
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
		JUMP(event, (uint8_t)random_number());
		JUMP(mode, (uint8_t)(random_next() % 3));
		samples[i] = now;
	}
	trace_write_samples(writer, samples, count / 3);
	trace_write_samples(writer, samples + count / 3, count - count / 3);
	on_samples(written, samples, count);
}

static void fixture_make(struct fixture *fixture, size_t per_flush, uint64_t calm)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct trace_writer *writer = trace_writer_create(fd, "t.tb");
	struct trace_end end = { random_number(), TRACE_UNKNOWN, 137 };

	for (size_t i = 0; i < FLUSHES; i++) {
		facts_write(writer, &fixture->written);
		samples_write(writer, &fixture->written, per_flush, calm);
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
	fixture_make(&(name), PER_FLUSH, 4)

static int seed_reset(void **state)
{
	(void)state;
	seed = 0;
	return 0;
}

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
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		CLEANUP(fixture_free) struct fixture fixture = { 0 };

		fixture_make(&fixture, shapes[i][0], shapes[i][1]);
		CONTENT_READ(read, fixture.file.items, fixture.file.count);
		assert_int_equal(read.samples.count, FLUSHES * shapes[i][0]);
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

static void block_read_back(struct content *read, uint32_t kind, const struct buffer *body)
{
	CLEANUP_CLOSE int fd = memfd_create("trace", 0);
	struct buffer file = { 0 };
	struct block_writer out;

	block_writer_init(&out, fd, "t.tb");
	block_begin(&out, body->count);
	block_end(&out, kind, body->items, body->count);
	block_writer_free(&out);
	file_load(&file, fd);
	assert_null(content_try(read, file.items, file.count));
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

			body.items[i / 4] ^= change;
			block_read_back(&read, block.kind, &body);
			body.items[i / 4] ^= change;
			refused += read.damage.count;
			assert_false(read.damage.count && (read.samples.count || read.facts));
			assert_true(!read.samples.count || read.samples.count == PER_FLUSH);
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

int main(void)
{
#define TEST(function) cmocka_unit_test_setup(function, seed_reset)
	const struct CMUnitTest tests[] = {
		TEST(what_is_written_is_what_is_read),
		TEST(every_prefix_gives_what_was_flushed),
		TEST(a_flipped_bit_is_located_and_costs_one_block_and_no_name),
		TEST(removed_bytes_cost_only_their_blocks),
		TEST(repeated_and_foreign_blocks_are_not_counted),
		TEST(unknown_blocks_records_and_fields_are_skipped),
		TEST(a_malformed_body_is_taken_whole_or_not_at_all),
		TEST(a_newer_version_is_refused_by_its_number),
		TEST(the_longest_names_are_cut_and_fit_their_blocks),
		TEST(a_failed_write_names_the_file_and_is_remembered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
