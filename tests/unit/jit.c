// SPDX-License-Identifier: MIT
/* The parsers of perf maps and jitdumps, and the table that they fill. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <string.h>

#include "jit/code.h"

#define PID 77

typedef void parse_function(struct jit_parser *parser, const char *data, size_t size, bool last);

static char seen[1024], dump[1024];
static size_t dump_size;

static void record_print(struct jit_parser *parser __attribute__((unused)),
			 const struct jit_record *record)
{
	size_t used = strlen(seen);

	assert_true(record->size && jit_range_is_sane(record->start, record->size));
	snprintf(seen + used, sizeof(seen) - used, "%" PRIx64 "+%" PRIx64 "@%" PRIu64 "=%.*s|",
		 record->start, record->size, record->time_ns,
		 record->name ? (int)record->name_size : 1, record->name ?: "^");
}

/* As a file that grows by step bytes at a time. Each call gets memory of just its size. */
static struct jit_parser feed(parse_function *parse, const char *data, size_t size, size_t step)
{
	struct jit_parser parser = { .found = record_print };

	seen[0] = 0;
	for (size_t end = 0; end < size;) {
		CLEANUP_FREE char *piece = NULL;

		end = MIN(end + step, size);
		piece = xcalloc(1, end - parser.offset);
		memcpy(piece, data + parser.offset, end - parser.offset);
		parse(&parser, piece, end - parser.offset, end == size);
		assert_in_range(end - parser.offset, 0, JIT_MAX_RECORD - 1);
	}
	return parser;
}

static void assert_parsed(parse_function *parse, const char *data, size_t size,
			  const char *expected, uint64_t malformed)
{
	for (size_t step = 1; step <= size; step++) {
		assert_int_equal(feed(parse, data, size, step).malformed, malformed);
		assert_string_equal(seen, expected);
	}
}

#define assert_map(text, expected, malformed) \
	assert_parsed(perf_map_parse, text, sizeof(text) - 1, expected, malformed)

static void test_a_maps_spellings_read_the_same(void **state __attribute__((unused)))
{
	assert_map("a0 1f f (x)\n", "a0+1f@0=f (x)|", 0);
	assert_map("0xA0 0X1F f (x)\r\n\r\n", "a0+1f@0=f (x)|", 0);
	assert_map("  00000000000000000a0\t\t1f \tf (x)", "a0+1f@0=f (x)|", 0);
}

static void test_a_bad_line_costs_only_itself(void **state __attribute__((unused)))
{
	assert_map("1 1 a\nzz 1 b\n2 1\n3 -1 c\n4 1 d\0e\n10000000000000000 1 f\n"
		   "ffffffffffffffff 2 g\n5 ffffffffff h\n6 0 empty\n7 1 i\n8",
		   "1+1@0=a|7+1@0=i|", 8);
}

static void test_a_line_that_is_too_long_or_cut_by_a_buffer_is_left_out(void **state
									__attribute__((unused)))
{
	CLEANUP_FREE char *text = xasprintf("1 1 %0*d\n2 1 b\n", 4 * JIT_MAX_RECORD, 0);

	assert_int_equal(feed(perf_map_parse, text, strlen(text), 5000).malformed, 1);
	assert_string_equal(seen, "2+1@0=b|");
	assert_int_equal(feed(perf_map_parse, text, 4096, 4096).malformed, 1);
	assert_string_equal(seen, "");
}

static void put(const void *bytes, size_t size)
{
	memcpy(dump + dump_size, bytes, size);
	dump_size += size;
}

static void dump_begin(uint32_t magic, uint32_t flags)
{
	dump_size = 0;
	put((uint32_t[]){ magic, 1, 40, 62, 0, PID, 0, 0, flags, 0 }, 40);
}

static void dump_load(uint32_t pid, uint32_t time_ns, uint64_t start, const char *name)
{
	put((uint32_t[]){ 0, 56 + strlen(name) + 1 + 16, time_ns, 0, pid, pid }, 24);
	put((uint64_t[]){ start, start, 16, start }, 32);
	put(name, strlen(name) + 1);
	put("sixteen of code.", 16);
}

static void dump_fill(uint32_t magic, uint32_t flags)
{
	dump_begin(magic, flags);
	dump_load(PID, 5, 0xa0, "one");
	put((uint32_t[]){ 99, 24, 6, 0, 0, 0 }, 24);
	dump_load(PID + 1, 7, 0xb0, "a child's");
	put((uint32_t[]){ 1, 64, 9, 0, PID, PID }, 24);
	put((uint64_t[]){ 0xc0, 0xa0, 0xc0, 16, 0xa0 }, 40);
}

static void test_a_dump_has_loads_and_moves(void **state __attribute__((unused)))
{
	dump_fill(0x4a695444, 0);
	assert_parsed(jitdump_parse, dump, dump_size, "a0+10@5=one|a0+10@8=|c0+10@9=^|", 0);
	dump_fill(0x4a695444, 1);
	assert_parsed(jitdump_parse, dump, dump_size, "a0+10@0=one|a0+10@0=|c0+10@0=^|", 0);
	dump_fill(0x4454694a, 0);
	assert_non_null(strstr(feed(jitdump_parse, dump, dump_size, 50).refusal, "byte order"));
	assert_string_equal(seen, "");
}

static void test_a_record_that_is_cut_anywhere_costs_only_itself(void **state
								 __attribute__((unused)))
{
	for (size_t cut = 1; cut < 56 + 9 + 16; cut++) {
		dump_begin(0x4a695444, 0);
		dump_load(PID, 5, 0xa0, "cut-name");
		dump_size -= cut;
		dump_load(PID, 6, 0xb0, "next");
		assert_int_not_equal(feed(jitdump_parse, dump, dump_size, 7).malformed, 0);
		/* Its name is whole if only the code, or the zero that ends it, is missing. */
		assert_string_equal(seen,
				    cut <= 17 ? "a0+10@5=cut-name|b0+10@6=next|" : "b0+10@6=next|");
	}
}

static void test_any_byte_of_a_record_may_be_wrong(void **state __attribute__((unused)))
{
	for (size_t at = 40; at < 40 + 56 + 4 + 16; at++) {
		for (int value = 0; value < 256; value += 15) {
			dump_fill(0x4a695444, 0);
			dump_load(PID, 11, 0xd0, "last");
			dump[at] = (char)value;
			feed(jitdump_parse, dump, dump_size, 33);
			assert_non_null(strstr(seen, "c0+10@9=^|d0+10@11=last|"));
		}
	}
}

static void code_print(void *context __attribute__((unused)), const struct trace_jit_code *code)
{
	size_t used = strlen(seen);

	snprintf(seen + used, sizeof(seen) - used, "%s@%" PRIu64 "|", code->name, code->from_ns);
}

static void assert_flushed(struct jit_code *code, const char *expected)
{
	seen[0] = 0;
	jit_code_flush(code, code_print, NULL);
	assert_string_equal(seen, expected);
}

/* A function of two pages, that was written between two times. */
static void add(struct jit_code *code, uint64_t start, const char *name, uint64_t earliest_ns,
		uint64_t latest_ns)
{
	struct jit_record record = { start, 8192, earliest_ns == latest_ns ? latest_ns : 0,
				     0,	    name, strlen(name) };

	jit_code_add(code, &record, earliest_ns, latest_ns);
}

static void test_only_sampled_code_is_stored_whichever_comes_first(void **state
								   __attribute__((unused)))
{
	struct jit_code code;

	jit_code_init(&code, 1, NULL, 0);
	add(&code, 0x10010, "early", 1, 1);
	add(&code, 0x12010, "idle", 2, 2);
	jit_code_sample(&code, 0x1200f);
	jit_code_sample(&code, 0x20010);
	assert_flushed(&code, "early@1|");
	add(&code, 0x20010, "late", 3, 3);
	add(&code, 0x1e010, "before", 4, 4);
	jit_code_sample(&code, 0x10010);
	assert_flushed(&code, "late@3|");
	jit_code_free(&code);
}

static void test_code_without_times_leaves_the_doubtful_time_unnamed(void **state
								     __attribute__((unused)))
{
	struct jit_code code;

	jit_code_init(&code, 1, NULL, 0);
	jit_code_sample(&code, 0x10000);
	add(&code, 0x10000, "a", 10, 20);
	add(&code, 0x10000, "a", 30, 40);
	assert_flushed(&code, "a@0|");
	add(&code, 0x10000, "b", 50, 60);
	add(&code, 0x10000, "c", 50, 60);
	assert_flushed(&code, "@50|b@60|@50|c@61|");
	jit_code_miss(&code, 70);
	assert_flushed(&code, "@70|");
	jit_code_free(&code);
}

static void test_a_child_has_its_parents_code_as_of_the_fork(void **state __attribute__((unused)))
{
	struct jit_code parent, child;

	jit_code_init(&parent, 1, NULL, 0);
	jit_code_init(&child, 2, &parent, 100);
	jit_code_sample(&child, 0x10000);
	add(&parent, 0x10000, "inherited", 10, 20);
	add(&parent, 0x10000, "doubtful", 90, 110);
	add(&parent, 0x10000, "later", 120, 120);
	assert_flushed(&child, "inherited@0|@90|");
	assert_flushed(&parent, "");
	jit_code_free(&child);
	jit_code_free(&parent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_maps_spellings_read_the_same),
		cmocka_unit_test(test_a_bad_line_costs_only_itself),
		cmocka_unit_test(test_a_line_that_is_too_long_or_cut_by_a_buffer_is_left_out),
		cmocka_unit_test(test_a_dump_has_loads_and_moves),
		cmocka_unit_test(test_a_record_that_is_cut_anywhere_costs_only_itself),
		cmocka_unit_test(test_any_byte_of_a_record_may_be_wrong),
		cmocka_unit_test(test_only_sampled_code_is_stored_whichever_comes_first),
		cmocka_unit_test(test_code_without_times_leaves_the_doubtful_time_unnamed),
		cmocka_unit_test(test_a_child_has_its_parents_code_as_of_the_fork),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
