// SPDX-License-Identifier: MIT
/* Numbers and CPU lists as people type them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "util/cpus.h"
#include "util/parse.h"

typedef struct error *parser(const char *, const char *, uint64_t, uint64_t, uint64_t *);

static void assert_refused(struct error *error, const char *words)
{
	assert_non_null(error);
	assert_int_equal(error->status, STATUS_USAGE);
	assert_non_null(error->remedy);
	if (!strstr(error->cause, words))
		fail_msg("'%s' lacks '%s'", error->cause, words);
	error_destroy(error);
}

static void ordinary_spellings_read_the_same(void **state)
{
	static const struct {
		parser *parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ parse_count, "10000", 10000 },
		{ parse_count, " 10 K ", 10000 },
		{ parse_count, "10,000", 10000 },
		{ parse_count, "10_000", 10000 },
		{ parse_count, "0x2710", 10000 },
		{ parse_count, "1e4", 10000 },
		{ parse_count, "010", 10 },
		{ parse_count, "2.5M", 2500000 },
		{ parse_count, "18446744073709551615", UINT64_MAX },
		{ parse_frequency, "1.5kHz", 1500 },
		{ parse_size, "4M", 4 << 20 },
		{ parse_size, "4 mib", 4 << 20 },
		{ parse_size, "0.5kB", 512 },
		{ parse_duration, "1.5", 1500000000 },
		{ parse_duration, ".25s", 250000000 },
		{ parse_duration, "500ms", 500000000 },
		{ parse_duration, "2min", 120000000000 },
		{ parse_duration, "0.33333333333333333333333333", 333333333 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 0;

		assert_null(cases[i].parse("-x", cases[i].text, 0, UINT64_MAX, &value));
		assert_int_equal(value, cases[i].value);
	}
}

static void what_is_no_count_is_refused(void **state)
{
	static const char *const texts[] = { "",    "k",    "-1", "1.5", "1,5", "0,500",
					     "1 2", "10kk", "0x", ".",	 "nan", "1e" };
	uint64_t value = 7;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refused(parse_count("-c", texts[i], 0, UINT64_MAX, &value), "-c: '");
	assert_int_equal(value, 7);
}

static void numbers_never_wrap_around(void **state)
{
	static const char *const texts[] = { "18446744073709551616", "18446744074G", "1e999",
					     "0x10000000000000001",
					     "340282366920938463463374607431768211457" };
	uint64_t value;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refused(parse_count("-c", texts[i], 0, UINT64_MAX, &value), "too large");
	assert_refused(parse_duration("-d", "6000000h", 0, UINT64_MAX, &value), "too large");
	assert_refused(parse_duration("-d", "0", 1, UINT64_MAX, &value), "too small");
}

static void cpu_lists_read_back_in_order(void **state)
{
	static const char *const cases[][2] = {
		{ "0", "0" },
		{ "3, 1,2 ,8,", "1-3,8" },
		{ "0-6:2", "0,2,4,6" },
		{ "62 - 65 9000\n", "62-65,9000" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_CPUS struct cpus cpus = { 0 };
		CLEANUP_FREE char *text = NULL;

		assert_null(cpus_parse(cases[i][0], &cpus));
		text = cpus_format(&cpus);
		assert_string_equal(text, cases[i][1]);
	}
}

static void bad_cpu_lists_say_what_is_wrong(void **state)
{
	static const char *const cases[][2] = {
		{ "", "lacks a number" },	 { "1,,2", "lacks a number" },
		{ "-1", "lacks a number" },	 { "1x", "lacks a number" },
		{ "3-1", "backwards" },		 { "1-", "without an end" },
		{ "0-4294967296", "too large" }, { "0-3:0", "stride" },
		{ "999999", "does not exist" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP_CPUS struct cpus cpus = { 0 };

		assert_refused(cpus_parse_online(cases[i][0], &cpus), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_spellings_read_the_same),
		cmocka_unit_test(what_is_no_count_is_refused),
		cmocka_unit_test(numbers_never_wrap_around),
		cmocka_unit_test(cpu_lists_read_back_in_order),
		cmocka_unit_test(bad_cpu_lists_say_what_is_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
