// SPDX-License-Identifier: MIT
/* Records of BPF code come from several rings, in any order of time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/perf_bpf.h"

static void record_apply(struct perf_bpf *bpf, char which)
{
	if (which == 'a')
		perf_bpf_loaded(bpf, 0x1000, 0x200, "old", 1);
	else if (which == 'b')
		perf_bpf_unloaded(bpf, 0x1000, 2);
	else
		perf_bpf_loaded(bpf, 0x1100, 0x40, "new", 3);
}

static void only_the_program_that_is_loaded_gives_a_name(void **state)
{
	static const char *const orders[] = { "abc", "acb", "bac", "bca", "cab", "cba" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		CLEANUP(perf_bpf_free) struct perf_bpf bpf = { 0 };
		struct kernel_code code = { 0 };

		for (const char *which = orders[i]; *which; which++)
			record_apply(&bpf, *which);
		assert_false(perf_bpf_code(&bpf, 0x1010, &code));
		assert_false(perf_bpf_code(&bpf, 0x1140, &code));
		assert_true(perf_bpf_code(&bpf, 0x113f, &code));
		assert_string_equal(code.name, "new");
		assert_int_equal(code.loaded_ns, 3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_program_that_is_loaded_gives_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
