// SPDX-License-Identifier: MIT
/* Kernel functions from a made-up /proc. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "symbols/kallsyms.h"

static void file_put(const char *path, const char *text)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
}

static struct error *load(const char *symbols, struct kallsyms **kallsyms)
{
	char folder[] = "/tmp/sep-kallsyms-XXXXXX";
	CLEANUP_FREE char *symbols_path = xasprintf("%s/kallsyms", mkdtemp(folder));
	CLEANUP_FREE char *modules_path = xasprintf("%s/modules", folder);
	struct error *error;

	file_put(symbols_path, symbols);
	file_put(modules_path, "disk 65536 1 a,b, Live 0xffffffffc0000000 (OE)\n");
	error = kallsyms_load(folder, kallsyms);
	unlink(symbols_path);
	unlink(modules_path);
	rmdir(folder);
	return error;
}

static void functions_end_where_their_code_does(void **state)
{
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {
		{ 0xffffffff80ffffff, "(none)" },     { 0xffffffff81000000, "startup_64" },
		{ 0xffffffff81000100, "__schedule" }, { 0xffffffff810001ff, "__schedule" },
		{ 0xffffffff81000200, "(none)" },     { 0xffffffff83000000, "(none)" },
		{ 0xffffffffc0001fff, "disk_read" },  { 0xffffffffc0002fff, "disk_write" },
		{ 0xffffffffc0003000, "(none)" },     { 0xffffffffc0005000, "(none)" },
	};
	struct kallsyms *kallsyms;

	(void)state;
	assert_null(load("0000000000001000 A a_per_cpu_variable\n"
			 "ffffffff81000000 T _stext\n"
			 "ffffffff81000000 T startup_64\n"
			 "ffffffff81000100 T __sched_text_start\n"
			 "ffffffff81000100 t __schedule\n"
			 "ffffffff81000200 T _etext\n"
			 "ffffffff83000000 T freed_init_code\n"
			 "ffffffffc0002000 t disk_write\t[disk]\n"
			 "ffffffffc0000000 t disk_read\t[disk]\n"
			 "ffffffffc0008000 d disk_table\t[disk]\n"
			 "ffffffffc0005000 t bpf_prog_1\t[bpf]\n",
			 &kallsyms));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct kallsyms_symbol *symbol = kallsyms_find(kallsyms, cases[i].address);

		assert_string_equal(symbol ? symbol->name : "(none)", cases[i].name);
	}
	assert_null(kallsyms_find(kallsyms, 0xffffffff81000000)->module);
	assert_string_equal(kallsyms_find(kallsyms, 0xffffffffc0000000)->module, "disk");
	kallsyms_destroy(kallsyms);
}

/* Lines lie across the reads, and the modules are read only in the second step. */
static void a_long_file_is_read_whole(void **state)
{
	const uint64_t text = 0xffffffff81000000, count = 5000;
	CLEANUP_FREE char *symbols = NULL;
	struct kallsyms *kallsyms;
	size_t size;
	FILE *out = open_memstream(&symbols, &size);

	(void)state;
	fprintf(out, "%" PRIx64 " T _stext\n", text);
	for (uint64_t i = 0; i < count; i++)
		fprintf(out, "%" PRIx64 " t f%0*" PRIu64 "\n", text + i * 10, (int)(i % 99), i);
	fprintf(out, "%" PRIx64 " T _etext\nffffffffc0000000 t disk_read\t[disk]\n",
		text + count * 10);
	assert_int_equal(fclose(out), 0);
	assert_null(load(symbols, &kallsyms));
	for (uint64_t i = 0; i < count; i++)
		assert_int_equal(
			strtoull(kallsyms_find(kallsyms, text + i * 10 + 9)->name + 1, NULL, 10),
			i);
	assert_string_equal(kallsyms_find(kallsyms, 0xffffffffc0000000)->name, "disk_read");
	kallsyms_destroy(kallsyms);
}

static void hidden_addresses_are_explained(void **state)
{
	struct kallsyms *kallsyms;
	struct error *error = load("0000000000000000 T _stext\n", &kallsyms);

	(void)state;
	assert_non_null(error);
	assert_int_equal(error->number, EPERM);
	assert_non_null(strstr(error->cause, "kptr_restrict"));
	error_destroy(error);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_end_where_their_code_does),
		cmocka_unit_test(a_long_file_is_read_whole),
		cmocka_unit_test(hidden_addresses_are_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
