// SPDX-License-Identifier: MIT
/* Accesses and branches come back as they were written, and keep to their limits. */
#include <fcntl.h>

#include "trace/splice.h"
#include "trace_content.h"

#define POOL 512

static struct trace_mapping mappings[8];
static struct trace_branch pool[POOL + 2 * TRACE_MAX_BRANCHES];
static struct trace_thread thread;

struct hashes {
	uint64_t *items;
	size_t count, capacity;
};

struct draft {
	int fd;
	struct trace_writer *writer;
	struct hashes expected, read;
	size_t nr_samples, nr_damaged;
};

static uint64_t frame_hash(const struct trace_frame *frame)
{
	const struct trace_mapping *mapping = frame->mapping;

	return HASH(frame->address, frame->mode, mapping->module, mapping->unmapped, mapping->start,
		    mapping->file_offset);
}

static uint64_t detail_hash(const struct trace_detail *detail)
{
	const struct trace_access *a = detail->access;
	uint64_t hash = HASH(detail->sample->address, detail->sample->event);

	if (a)
		hash = HASH(hash, a->address, a->offset, a->module, a->latency, a->node,
			    a->cpu_node, a->kind, a->level, a->object, a->flags);
	for (uint32_t i = 0; i < MIN(detail->nr_branches, TRACE_MAX_BRANCHES); i++) {
		const struct trace_branch *branch = &detail->branches[i];

		hash = HASH(hash, frame_hash(&branch->from), frame_hash(&branch->to),
			    branch->cycles, branch->prediction);
	}
	return hash;
}

static void details_take(void *context, const struct trace_detail *details, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(&((struct draft *)context)->read, detail_hash(&details[i]));
}

static void samples_count(void *context, const struct trace_sample *samples, size_t count)
{
	(void)samples;
	((struct draft *)context)->nr_samples += count;
}

static void damage_count(void *context, const struct trace_damage *damage)
{
	(void)damage;
	((struct draft *)context)->nr_damaged++;
}

static struct trace_frame frame_draw(void)
{
	return (struct trace_frame){ random_number(), &mappings[random_next() % 8],
				     random_next() % 2 };
}

static struct draft draft_begin(enum trace_stacks stacks)
{
	struct draft draft = { .fd = memfd_create("trace", 0) };

	for (uint32_t i = 0; i < ARRAY_SIZE(mappings); i++)
		mappings[i] = (struct trace_mapping){ .module = i / 2,
						      .start = random_number(),
						      .file_offset = random_number() };
	for (size_t i = 0; i < ARRAY_SIZE(pool); i++)
		pool[i] = (struct trace_branch){ frame_draw(), frame_draw(),
						 (uint16_t)random_number(), random_next() % 3 };
	draft.writer = trace_writer_create(draft.fd, "t.tb");
	trace_write_session(draft.writer, &(struct trace_session){ .stacks = stacks });
	return draft;
}

static void draft_free(struct draft *draft)
{
	vec_free(&draft->expected);
	vec_free(&draft->read);
	trace_writer_destroy(draft->writer);
	close(draft->fd);
}

#define DRAFT(name, stacks) CLEANUP(draft_free) struct draft name = draft_begin(stacks)

static struct trace_access access_draw(void)
{
	uint64_t offset = random_number();

	return (struct trace_access){
		.address = offset + (random_next() % 2 ? random_number() : 0x7000),
		.offset = offset,
		.module = random_next() % 3,
		.latency = (uint32_t)random_number(),
		.node = random_next() % 3 ? (uint32_t)random_number() : TRACE_NO_NODE,
		.cpu_node = (uint32_t)random_number(),
		.kind = (uint8_t)random_next(),
		.level = (uint8_t)random_next(),
		.object = random_next() % 8,
		.flags = (uint8_t)random_next(),
	};
}

static void detail_write(struct draft *draft, const struct trace_stack *stack, bool has_access,
			 const struct trace_branch *branches, uint32_t nr_branches)
{
	struct trace_sample sample = { .address = random_next() % (1U << 20),
				       .thread = &thread,
				       .mapping = mappings,
				       .stack = stack,
				       .event = random_next() % 3 };
	struct trace_access access = access_draw();
	struct trace_detail detail = { &sample, has_access ? &access : NULL, branches,
				       nr_branches };

	trace_write_detail(draft->writer, &detail);
	if (has_access || nr_branches)
		vec_push(&draft->expected, detail_hash(&detail));
}

static void draft_read(struct draft *draft, int fd)
{
	struct trace_visitor visitor = { draft, .samples = samples_count, .details = details_take,
					 .damage = damage_count };
	struct trace_extent extent;

	lseek(fd, 0, SEEK_SET);
	assert_null(trace_read(fd, "t.tb", &visitor, 1, &extent));
}

static void assert_read_back(struct draft *draft, size_t nr_samples)
{
	assert_null(trace_writer_flush(draft->writer));
	draft_read(draft, draft->fd);
	assert_int_equal(draft->nr_damaged, 0);
	assert_int_equal(draft->nr_samples, nr_samples);
	assert_int_equal(draft->read.count, draft->expected.count);
	assert_memory_equal(draft->read.items, draft->expected.items,
			    draft->read.count * sizeof(uint64_t));
}

/* There are enough for blocks that end at each limit: of samples, of branches and of bytes. */
static void details_come_back_among_plain_samples(void **state)
{
	DRAFT(draft, TRACE_STACKS_NONE);

	(void)state;
	for (size_t i = 0; i < 70000; i++)
		detail_write(&draft, NULL, !(random_next() % 50), NULL, 0);
	for (size_t i = 0; i < 6000; i++)
		detail_write(&draft, NULL, random_next() % 2, pool + random_next() % POOL,
			     random_next() % (TRACE_MAX_BRANCHES + 9));
	for (size_t i = 0; i < 60000; i++)
		detail_write(&draft, NULL, true, NULL, 0);
	assert_read_back(&draft, 136000);
}

static void branches_in_ever_new_mappings_keep_to_the_limits(void **state)
{
	DRAFT(draft, TRACE_STACKS_NONE);
	struct trace_mapping own[TRACE_MAX_BRANCHES][2];
	struct trace_branch branches[TRACE_MAX_BRANCHES];
	uint32_t module = 0;

	(void)state;
	for (size_t i = 0; i < 600; i++) {
		for (size_t at = 0; at < TRACE_MAX_BRANCHES; at++) {
			own[at][0] = (struct trace_mapping){ .module = ++module };
			own[at][1] = (struct trace_mapping){ .module = ++module };
			branches[at] = (struct trace_branch){ .from.mapping = &own[at][0],
							      .to.mapping = &own[at][1] };
		}
		detail_write(&draft, NULL, false, branches, TRACE_MAX_BRANCHES);
	}
	assert_read_back(&draft, 600);
}

static void details_come_once_beside_pending_stacks(void **state)
{
	DRAFT(draft, TRACE_STACKS_DWARF);
	struct trace_stack stack = { &pool->from, 1, TRACE_STACK_PENDING, .ticket = 0 };

	(void)state;
	for (; stack.ticket < 100; stack.ticket++) {
		detail_write(&draft, &stack, true, pool, 3);
		if (stack.ticket % 10 == 9)
			assert_null(trace_writer_flush(draft.writer));
	}
	for (uint64_t ticket = 0; ticket < 100; ticket += 2)
		trace_write_later_stack(draft.writer, ticket,
					&(struct trace_stack){ .frames = &pool->to, .count = 1 });
	assert_read_back(&draft, 100);
}

static void each_part_of_a_split_trace_has_its_own_details(void **state)
{
	DRAFT(draft, TRACE_STACKS_NONE);
	CLEANUP_CLOSE int first = draft.fd;

	(void)state;
	for (size_t i = 0; i < 20; i++) {
		if (i == 10) {
			draft.fd = memfd_create("next", 0);
			trace_writer_destroy(trace_writer_split(draft.writer, draft.fd, "u.tb"));
		}
		detail_write(&draft, NULL, true, pool, 8);
	}
	draft_read(&draft, first);
	assert_int_equal(draft.read.count, 10);
	assert_read_back(&draft, 20);
}

static void a_damaged_block_takes_only_its_own_details(void **state)
{
	DRAFT(draft, TRACE_STACKS_NONE);
	uint64_t ends[3];

	(void)state;
	for (size_t block = 0; block < ARRAY_SIZE(ends); block++) {
		for (size_t i = 0; i < 10; i++)
			detail_write(&draft, NULL, true, pool, 8);
		assert_null(trace_writer_flush(draft.writer));
		ends[block] = trace_writer_bytes(draft.writer);
	}
	assert_int_equal(pwrite(draft.fd, "damage", 6, (off_t)ends[1] - 20), 6);
	draft_read(&draft, draft.fd);
	assert_int_equal(draft.nr_damaged, 1);
	assert_int_equal(draft.read.count, 20);
	assert_memory_equal(draft.read.items + 10, draft.expected.items + 20,
			    10 * sizeof(uint64_t));
}

static void data_symbol_take(void *context, const struct trace_symbol *symbol)
{
	assert_string_equal(symbol->name, "table");
	*(uint64_t *)context = symbol->start;
}

static void details_survive_a_splice_that_names_their_data(void **state)
{
	DRAFT(draft, TRACE_STACKS_NONE);
	CLEANUP(splice_close) struct splice splice = SPLICE_CLOSED;
	CLEANUP_FREE char *path = xasprintf("%s/sep-details-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	uint64_t start = 0;
	struct trace_visitor names = { &start, .data_symbol = data_symbol_take };
	struct trace_extent extent;
	int fd = mkstemp(path);

	(void)state;
	trace_writer_destroy(trace_writer_split(draft.writer, fd, path));
	close(draft.fd);
	for (size_t i = 0; i < 10; i++)
		detail_write(&draft, NULL, true, pool, 8);
	assert_null(trace_writer_finish(draft.writer, &(struct trace_end){ 0 }));
	close(fd);
	assert_null(splice_open(&splice, path, &names));
	trace_write_data_symbol(splice.writer, &(struct trace_symbol){ 1, 64, 8, "table" });
	assert_null(splice_commit(&splice));
	draft.fd = open(path, O_RDONLY);
	unlink(path);
	assert_null(trace_read(draft.fd, path, &names, 1, &extent));
	assert_int_equal(start, 64);
	assert_read_back(&draft, 10);
}

static void stream_put(struct buffer *body, uint32_t type, const char *bytes, size_t size)
{
	buffer_put_number(body, type);
	buffer_put_number(body, size);
	buffer_put(body, bytes, size);
}

/* One sample with an access and two branches, in which one record is replaced. */
static bool block_is_sound(uint32_t type, const char *bytes, size_t size)
{
#define RECORD(type, bytes)                    \
	{                                      \
		type, bytes, sizeof(bytes) - 1 \
	}
#define STREAM(name, bytes) RECORD(RECORD_DETAIL_STREAMS + STREAM_##name, bytes)
	static const struct {
		uint32_t type;
		const char *bytes;
		size_t size;
	} records[] = {
		RECORD(RECORD_THREAD, "\1\1\1\0\0"),
		RECORD(RECORD_MAPPING, "\0\0\0\0"),
		RECORD(RECORD_SITE, "\0\0\0\0"),
		RECORD(RECORD_RUNS, "\1\0\0"),
		RECORD(RECORD_TIME_STEPS, "\0\0"),
		RECORD(RECORD_SITE_INDEXES, "\0\0"),
		RECORD(RECORD_OFFSETS, "\0\0"),
		STREAM(DISTANCES, "\0"),
		STREAM(CONTENTS, "\5"),
		STREAM(AREAS, "\2\0\0"),
		STREAM(ACCESS_AREAS, "\0"),
		STREAM(ACCESS_OFFSETS, "\2"),
		STREAM(ACCESS_TRAITS, "\1\1\0\0\0"),
		STREAM(LATENCIES, "\4"),
		STREAM(EDGE_REGIONS, "\1\0\0\0\0"),
		STREAM(EDGES, "\0\2\0\2"),
		STREAM(BRANCHES, "\0\2"),
		STREAM(OUTCOMES, "\1\1"),
	};
	CLEANUP(content_free) struct content read = { 0 };
	struct buffer body = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		stream_put(&body, records[i].type,
			   records[i].type == type ? bytes : records[i].bytes,
			   records[i].type == type ? size : records[i].size);
	block_read_back(&read, BLOCK_SAMPLES, &body);
	vec_free(&body);
	assert_int_equal(read.samples.count, !read.damage.count);
	return !read.damage.count;
}

#define IS_SOUND(name, bytes) \
	block_is_sound(RECORD_DETAIL_STREAMS + STREAM_##name, bytes, sizeof(bytes) - 1)

static void malformed_details_are_damage(void **state)
{
	(void)state;
	assert_true(IS_SOUND(LATENCIES, "\x7f"));
	assert_false(IS_SOUND(LATENCIES, "\xff\xff\xff\xff\x10"));
	assert_false(IS_SOUND(LATENCIES, "\4\4"));
	assert_false(IS_SOUND(DISTANCES, "\1"));
	assert_false(IS_SOUND(DISTANCES, "\0\0"));
	assert_false(IS_SOUND(CONTENTS, "\0"));
	assert_false(IS_SOUND(CONTENTS, "\7"));
	assert_false(IS_SOUND(CONTENTS, "\x83\1"));
	assert_false(IS_SOUND(ACCESS_AREAS, "\1"));
	assert_false(IS_SOUND(ACCESS_AREAS, ""));
	assert_false(IS_SOUND(ACCESS_TRAITS, "\1\1\0\0"));
	assert_false(IS_SOUND(EDGES, "\0\2\1\2"));
	assert_false(IS_SOUND(BRANCHES, "\0\1"));
	assert_false(IS_SOUND(BRANCHES, "\0\3"));
	assert_false(IS_SOUND(BRANCHES, "\2\0"));
	assert_false(IS_SOUND(OUTCOMES, "\1\x80\x80\x10"));
	assert_false(block_is_sound(RECORD_SITE, "\0\xfe\1\0\0", 5));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(details_come_back_among_plain_samples),
		TEST(branches_in_ever_new_mappings_keep_to_the_limits),
		TEST(details_come_once_beside_pending_stacks),
		TEST(each_part_of_a_split_trace_has_its_own_details),
		TEST(a_damaged_block_takes_only_its_own_details),
		TEST(details_survive_a_splice_that_names_their_data),
		TEST(malformed_details_are_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
