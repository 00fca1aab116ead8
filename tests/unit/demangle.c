// SPDX-License-Identifier: MIT
/* Mangled names, and names that are made to exhaust a demangler. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "symbols/demangle.h"
#include "util/base.h"

static void expect_name(const char *mangled, const char *expected)
{
	CLEANUP_FREE char *name = demangle(mangled);

	assert_string_equal(name ?: "(as it is)", expected ?: "(as it is)");
}

static void each_language_is_demangled(void **state)
{
	(void)state;
	expect_name("_ZNK5shape6circle4areaEi", "shape::circle::area(int) const");
	expect_name("_Z3maxIiET_S0_S0_", "max<int>(int, int)");
	expect_name("_Z3logIJidEEvDpT_", "log<int, double>(int, double)");
	expect_name("_Z4workv.cold", "work() [clone .cold]");
	expect_name("_ZN5ocean4wave5crest17h0123456789abcdefE", "ocean::wave::crest");
	expect_name("_ZN5ocean4roll28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.12",
		    "ocean::roll::{{closure}}");
	expect_name("_RNvNtCs1234_5ocean4wave5crest", "ocean::wave::crest");
	expect_name("__heat_flow_MOD_step", "heat_flow::step");
	expect_name("heat_flow_mp_step_", "heat_flow::step");
}

static void other_names_are_left_alone(void **state)
{
	static const char *const names[] = {
		"",	     "main",  "_Z",	"_R",	   "_ZN5shape", "_Read",	  "i",
		"bn_mp_add", "a_mp_", "_mp_f_", "__MOD_f", "__m_MOD_",	"__SSL_MOD_init", "step_"
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect_name(names[i], NULL);
}

/* f(a<a<a<...>, same>, same>): each level holds the one below twice. */
static char *doubling_name(const char *prefix, int levels)
{
	char *name = NULL;
	size_t size;
	FILE *text = open_memstream(&name, &size);

	fprintf(text, "_Z1f%s1aI", prefix);
	for (int i = 0; i < levels; i++)
		fputs("S_I", text);
	fputs("iE", text);
	for (int i = 0; i < levels; i++)
		fprintf(text, "S%c%c_E", '0' + i / 36,
			"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i % 36]);
	fclose(text);
	return name;
}

static void a_name_that_doubles_is_left_alone(void **state)
{
	CLEANUP_FREE char *small = doubling_name("", 1);
	CLEANUP_FREE char *printed = doubling_name("", 60);
	CLEANUP_FREE char *searched = doubling_name("Dp", 60);

	(void)state;
	expect_name(small, "f(a<a<int>, a<int> >)");
	expect_name(printed, NULL);
	expect_name(searched, NULL);
}

static void a_deep_or_endless_name_is_left_alone(void **state)
{
	const size_t size = 1U << 20;
	CLEANUP_FREE char *name = xcalloc(size, 1);

	(void)state;
	memset(stpcpy(name, "_Z1f"), 'P', size - 5);
	expect_name(name, NULL);
	memcpy(name + 8000, "i", 2);
	expect_name(name, NULL);
	memset(stpcpy(name, "_RINvC1a1f"), 'R', 7000);
	expect_name(name, NULL);
	expect_name("_RNvB_1a", NULL);
	expect_name("_RINvC1a1fFGzzzzzzzzzz_EuE", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_language_is_demangled),
		cmocka_unit_test(other_names_are_left_alone),
		cmocka_unit_test(a_name_that_doubles_is_left_alone),
		cmocka_unit_test(a_deep_or_endless_name_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
