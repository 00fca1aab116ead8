// SPDX-License-Identifier: MIT
/* ELF files that are odd or damaged, made from this program. symbols.bats has the ordinary ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <errno.h>
#include <string.h>

#include "symbols/binary.h"
#include "symbols/vdso.h"

/* 16 bytes of outer with inner in their middle, 4 of nothing, and a function of many names. */
__asm__(".pushsection .text\n"
	".type outer, @function; .size outer, 16; outer: .ascii \"only\"\n"
	".type inner, @function; .size inner, 4; inner: .ascii \"onceherein a\"\n"
	".ascii \"file\"\n"
	".globl __many, many_long, many\n"
	".type m, @function; .size m, 4; m:\n"
	".type __many, @function; .size __many, 4; __many:\n"
	".type many_long, @function; .size many_long, 4; many_long:\n"
	".type many, @function; .size many, 4; many: .ascii \"!!!!\"\n"
	".popsection");

static char *file;
static size_t file_size;

static int file_load(void **state)
{
	CLEANUP_FCLOSE FILE *self = fopen("/proc/self/exe", "re");

	(void)state;
	if (!self || fseek(self, 0, SEEK_END))
		return -1;
	file_size = (size_t)ftell(self);
	file = xcalloc(file_size, 1);
	rewind(self);
	return fread(file, file_size, 1, self) == 1 ? 0 : -1;
}

static int file_free(void **state)
{
	(void)state;
	free(file);
	return 0;
}

static struct error *binary_read(const struct elf_reader *reader, const char *path,
				 struct binary **binary)
{
	static const struct elf_identity none;
	CLEANUP_IMAGE struct elf_image image = { 0 };

	*binary = NULL;
	return elf_image_open(&image, reader) ?: binary_open(&image, path, &none, NULL, binary);
}

static const char *name_at(struct binary *binary, uint64_t offset)
{
	const struct elf_symbol *symbol = binary_function(binary, offset);

	return symbol ? symbol->name : "(none)";
}

/* The errno of loading it, or 0. */
static int load_result(struct elf_reader reader)
{
	struct binary *binary = NULL;
	struct elf_identity identity;
	struct error *error = elf_identify(&reader, &identity) ?: binary_read(&reader, "", &binary);
	int number = error ? error->number : 0;

	error_destroy(error);
	binary_destroy(binary);
	return number;
}

static void nested_functions_gaps_and_aliases_get_the_right_names(void **state)
{
	struct elf_reader reader = elf_reader_of_memory(file, file_size);
	uint64_t at = (uint64_t)((char *)memmem(file, file_size, "onlyonce", 8) - file);
	struct binary *binary;

	(void)state;
	assert_null(binary_read(&reader, "", &binary));
	assert_string_equal(name_at(binary, at + 3), "outer");
	assert_string_equal(name_at(binary, at + 4), "inner");
	assert_string_equal(name_at(binary, at + 8), "outer");
	assert_string_equal(name_at(binary, at + 15), "outer");
	assert_string_equal(name_at(binary, at + 16), "(none)");
	assert_string_equal(name_at(binary, at + 20), "many");
	binary_destroy(binary);
}

static void damaged_debug_information_is_read_safely(void **state)
{
	const uint64_t at = (uint64_t)((char *)memmem(file, file_size, "onlyonce", 8) - file);
	static const char *const parts[] = { ".debug_info",	".debug_abbrev", ".debug_line",
					     ".debug_rnglists", ".rela.plt",	 ".plt" };
	struct elf_reader reader = elf_reader_of_memory(file, file_size);
	CLEANUP_IMAGE struct elf_image image = { 0 };
	struct trace_line lines[TRACE_MAX_INLINED];
	size_t located = 0;
	GElf_Shdr header;

	(void)state;
	assert_null(elf_image_open(&image, &reader));
	if (!elf_image_section(&image, ".debug_info", &header))
		skip(); /* built without -g */
	for (size_t round = 0; round < 600; round++) {
		struct binary *binary;
		char *byte;

		if (!elf_image_section(&image, parts[round % ARRAY_SIZE(parts)], &header))
			continue;
		/* This file's own unit comes first in each section. */
		byte = file + header.sh_offset + round * round / 50 % header.sh_size;
		*byte = (char)~*byte;
		assert_null(binary_read(&reader, "", &binary));
		for (uint64_t offset = 0; offset < at + 4096; offset += 61) {
			located += binary_lines(binary, offset, lines);
			binary_function(binary, offset);
		}
		binary_destroy(binary);
		*byte = (char)~*byte;
	}
	assert_true(located > 0);
}

static void a_truncated_file_is_refused(void **state)
{
	(void)state;
	for (size_t size = 0; size < file_size; size += size / 8 + 1)
		assert_int_equal(load_result(elf_reader_of_memory(file, size)), ENOEXEC);
}

static void damaged_headers_are_refused_or_read_safely(void **state)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
	size_t front = header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) + 128;
	size_t sections = header->e_shoff, refusals = 0;

	(void)state;
	for (size_t at = 0; at < file_size; at = at == front ? sections : at + 1) {
		char saved = file[at];
		int result;

		file[at] = (char)~saved;
		result = load_result(elf_reader_of_memory(file, file_size));
		file[at] = saved;
		assert_true(!result || result == ENOEXEC);
		refusals += result != 0;
	}
	assert_true(refusals > 20);
}

static ssize_t counting_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	size = MIN(size, 100);
	*(size_t *)context += size;
	memcpy(buffer, file + offset, size);
	return (ssize_t)size;
}

static void a_build_id_costs_a_few_short_reads(void **state)
{
	size_t bytes = 0;
	struct elf_reader reader = { counting_read, &bytes, file_size };
	struct elf_identity identity;

	(void)state;
	assert_null(elf_identify(&reader, &identity));
	if (identity.kind == ELF_IDENTITY_HASH)
		skip(); /* this linker adds no build ID */
	assert_in_range(bytes, identity.size, 8192);
}

static ssize_t failing_read(void *context, uint64_t offset, void *buffer, size_t size)
{
	(void)context, (void)offset, (void)buffer, (void)size;
	return -EACCES;
}

static void the_readers_reason_is_passed_on(void **state)
{
	(void)state;
	assert_int_equal(load_result((struct elf_reader){ failing_read, NULL, 4096 }), EACCES);
	assert_int_equal(load_result((struct elf_reader){ failing_read, NULL, 0 }), EACCES);
}

static void an_enormous_file_is_refused_unread(void **state)
{
	(void)state;
	assert_int_equal(load_result((struct elf_reader){ failing_read, NULL, UINT64_MAX }), EFBIG);
}

static bool vdso_has(const struct elf_reader *reader, const char *name)
{
	struct binary *binary;
	bool found = false;

	assert_null(binary_read(reader, "[vdso]", &binary));
	for (uint64_t offset = 0; offset < reader->size; offset++)
		found = found || !strcmp(name_at(binary, offset), name);
	binary_destroy(binary);
	return found;
}

static void the_vdso_has_functions(void **state)
{
	struct elf_reader reader;

	(void)state;
	if (!elf_reader_of_vdso(&reader))
		skip();
	assert_true(vdso_has(&reader, "clock_gettime"));
	assert_false(vdso_has(&reader, "__kernel_vsyscall"));
}

static void the_32_bit_vdso_is_had_without_a_32_bit_process(void **state)
{
	struct elf_reader reader;

	(void)state;
	if (!elf_reader_of_vdso_32(&reader))
		skip(); /* this kernel will not swap a process's vDSO */
	assert_true(vdso_has(&reader, "__kernel_vsyscall"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nested_functions_gaps_and_aliases_get_the_right_names),
		cmocka_unit_test(damaged_debug_information_is_read_safely),
		cmocka_unit_test(a_truncated_file_is_refused),
		cmocka_unit_test(damaged_headers_are_refused_or_read_safely),
		cmocka_unit_test(a_build_id_costs_a_few_short_reads),
		cmocka_unit_test(the_readers_reason_is_passed_on),
		cmocka_unit_test(an_enormous_file_is_refused_unread),
		cmocka_unit_test(the_vdso_has_functions),
		cmocka_unit_test(the_32_bit_vdso_is_had_without_a_32_bit_process),
	};

	return cmocka_run_group_tests(tests, file_load, file_free);
}
