// SPDX-License-Identifier: MIT
/* The accesses and branches in both back ends' records, whole and cut short. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "collect/driver_precise.h"
#include "collect/perf_detail.h"

#define KERNEL UINT64_C(0xffffffff81000000)
#define LOAD PERF_MEM_S(OP, LOAD)
#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
#define NUMBER(level) PERF_MEM_S(LVLNUM, level)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

static void perfs_sources_have_their_levels(void **state)
{
	static const struct {
		uint64_t word;
		uint8_t level, flags;
	} cases[] = {
		{ LOAD | HIT(L1) | NUMBER(L1), SOURCE_LEVEL_L1, 0 },
		{ LOAD | HIT(L3) | PERF_MEM_S(SNOOP, HITM), SOURCE_LEVEL_L3,
		  SOURCE_ACCESS_CONTENDED },
		{ LOAD | HIT(L3) | PERF_MEM_S(LVL, REM_CCE1) | NUMBER(ANY_CACHE), SOURCE_LEVEL_L3,
		  0 },
		{ LOAD | HIT(REM_RAM1) | NUMBER(L3), SOURCE_LEVEL_DRAM, SOURCE_ACCESS_REMOTE },
		{ LOAD | NUMBER(RAM) | REMOTE, SOURCE_LEVEL_DRAM, SOURCE_ACCESS_REMOTE },
		{ LOAD | NUMBER(ANY_CACHE) | REMOTE, SOURCE_LEVEL_OTHER_CACHE,
		  SOURCE_ACCESS_REMOTE },
		{ LOAD | PERF_MEM_S(LVL, MISS) | NUMBER(L3), SOURCE_LEVEL_UNKNOWN, 0 },
		{ LOAD | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1), SOURCE_LEVEL_BEYOND_L1, 0 },
		{ LOAD | PERF_MEM_S(LVL, NA) | NUMBER(NA), SOURCE_LEVEL_UNKNOWN, 0 },
	};
	struct source_access access;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		perf_access_decode(cases[i].word, &access);
		assert_int_equal(access.level, cases[i].level);
		assert_int_equal(access.flags, cases[i].flags | SOURCE_ACCESS_LOAD);
	}
}

static void perf_parse(const uint64_t *words, size_t count, struct perf_detail *detail)
{
	CLEANUP_FREE uint64_t *copy = memcpy(xcalloc(count ?: 1, 8), words, count * 8);
	struct perf_event_attr attr = { 0 };
	struct nodes nodes = { .block_size = 0x1000, .count = 2 };

	u64map_insert(&nodes.by_block, 5)->value = 1;
	perf_branches_ask(&attr, SOURCE_BRANCHES_USER, SOURCE_STACKS_NONE);
	perf_access_ask(&attr, true);
	perf_detail_parse(&attr, &nodes, 0x7000, copy, copy + count, detail);
	nodes_free(&nodes);
}

static void perfs_record_keeps_only_the_branches_that_user_code_took(void **state)
{
	/* clang-format off */
	static const uint64_t words[] = {
		4,
		0x100, 0x200, 1 | 9 << 4, /* mispredicted, after 9 cycles */
		KERNEL, 0x300, 2,
		0x400, 0x500, 1 << 24, /* on a wrong path */
		0x600, 0x700, 2,
		PERF_SAMPLE_REGS_ABI_64, 0x9000,
		220, LOAD | HIT(LOC_RAM), 0x5040,
	};
	/* clang-format on */
	struct perf_detail detail;

	(void)state;
	perf_parse(words, ARRAY_SIZE(words), &detail);
	assert_int_equal(detail.found.branch_count, 2);
	assert_memory_equal(
		detail.found.branches,
		((struct source_branch[]){ { 0x100, 0x200, SOURCE_BRANCH_MISPREDICTED, 9 },
					   { 0x600, 0x700, SOURCE_BRANCH_PREDICTED, 0 } }),
		2 * sizeof(struct source_branch));
	assert_memory_equal(detail.found.access,
			    &((struct source_access){ 0x7000, 0x9000, 220, 1, SOURCE_LEVEL_DRAM,
						      SOURCE_ACCESS_LOAD }),
			    sizeof(struct source_access));
	for (size_t count = 0; count < 13; count++) {
		perf_parse(words, count, &detail);
		assert_true(!detail.found.access && !detail.found.branch_count);
	}
}

static void the_drivers_parts_must_fit_their_record(void **state)
{
	struct {
		struct sep_sample sample;
		struct sep_origin origin;
		struct sep_access access;
		uint32_t count, reserved;
		struct sep_branch branches[2];
	} record = { .origin.ip = 0x123, .count = 2 };
	struct source_detail detail = { 0 };

	(void)state;
	record.sample.header.flags = SEP_SAMPLE_PARTS;
	for (size_t size = sizeof(record.sample); size <= sizeof(record); size += 8) {
		record.sample.header.size = (uint16_t)size;
		assert_int_equal(driver_detail_read(&record.sample, sizeof(record.sample), &detail),
				 size == sizeof(record));
	}
	assert_ptr_equal(detail.access, &record.access);
	assert_ptr_equal(detail.branches, record.branches);
	assert_true(detail.is_late && detail.origin == 0x123);
	record.origin.flags = SEP_ORIGIN_MOVED;
	assert_true(driver_detail_read(&record.sample, sizeof(record.sample), &detail));
	assert_int_equal(detail.origin, 0);
	record.count = UINT32_MAX;
	assert_false(driver_detail_read(&record.sample, sizeof(record.sample), &detail));
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(perfs_sources_have_their_levels),
		cmocka_unit_test(perfs_record_keeps_only_the_branches_that_user_code_took),
		cmocka_unit_test(the_drivers_parts_must_fit_their_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
