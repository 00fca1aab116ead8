// SPDX-License-Identifier: MIT
/* The index of JIT names, against a search through all the entries. */
#include <setjmp.h>

#include "analyze/jit_names.h"

#include <cmocka.h>

#define NR_CODES 12
#define NR_ADDRESSES 48
#define NR_TIMES 16

/* NULL for no entry, and "" if it is contested. */
static const char *name_search(const struct trace_jit_code *codes, uint64_t address, uint64_t time)
{
	const char *name = NULL;
	uint64_t latest = 0;

	for (const struct trace_jit_code *code = codes; code < codes + NR_CODES; code++) {
		if (address < code->start || address >= code->start + code->size ||
		    time < code->from_ns || time >= code->until_ns || code->from_ns < latest)
			continue;
		name = name && code->from_ns == latest && name != code->name ? "" : code->name;
		latest = code->from_ns;
	}
	return name;
}

static void verdict_check(struct jit_names *names, const struct trace_jit_code *codes,
			  uint64_t address, uint64_t time)
{
	struct verdict verdict = jit_names_judge(names, 1, address, time);

	assert_true(verdict.from <= time && time < verdict.until);
	for (uint64_t at = verdict.from; at < MIN(verdict.until, NR_TIMES); at++) {
		const char *name = name_search(codes, address, at);

		assert_int_equal(verdict.contested, name && !*name);
		assert_ptr_equal(verdict.claim ? verdict.claim->name : NULL,
				 name && *name ? name : NULL);
	}
}

static void the_latest_entry_holds_for_as_long_as_the_verdict_says(void **state)
{
	static const char *const pool[] = { "", "a", "b", "c", "d" };
	unsigned short seed[3] = { 1, 2, 3 };

	(void)state;
	for (int round = 0; round < 200; round++) {
		CLEANUP(jit_names_free) struct jit_names names = { 0 };
		struct trace_jit_code codes[NR_CODES];

		for (struct trace_jit_code *code = codes; code < codes + NR_CODES; code++) {
			code->process = 1;
			code->start = (uint64_t)nrand48(seed) % (NR_ADDRESSES / 2);
			code->size = (uint64_t)nrand48(seed) % (NR_ADDRESSES / 2);
			code->from_ns = (uint64_t)nrand48(seed) % (NR_TIMES / 2);
			code->until_ns = (uint64_t)nrand48(seed) % NR_TIMES ?: TRACE_UNKNOWN;
			code->name = pool[(size_t)nrand48(seed) % ARRAY_SIZE(pool)];
			jit_names_add(&names, code);
		}
		for (uint64_t address = 0; address < NR_ADDRESSES; address++)
			for (uint64_t time = 0; time < NR_TIMES; time++)
				verdict_check(&names, codes, address, time);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_latest_entry_holds_for_as_long_as_the_verdict_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
