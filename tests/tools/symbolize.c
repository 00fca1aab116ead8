// SPDX-License-Identifier: MIT
/*
 * symbolize FILE DEBUG_ROOT [OFFSET...]: prints the file's identity, then each offset's function.
 * With LINES_TOO set, an offset's inlined functions and lines follow, after tabs. With GONE set, the
 * file is deleted once it is known, and the names come as they do for a trace's module.
 */
#include <string.h>

#include "symbols/binary.h"
#include "symbols/debug_file.h"

static struct error *binary_reopen(const char *path, const struct elf_identity *identity,
				   const char *const *roots, struct binary **binary)
{
	struct trace_module module = {
		.kind = TRACE_MODULE_FILE,
		.path = path,
		.identity_kind = identity->kind == ELF_IDENTITY_HASH ? TRACE_IDENTITY_HASH :
								       TRACE_IDENTITY_BUILD_ID,
		.identity_size = identity->size,
	};

	memcpy(module.identity, identity->bytes, identity->size);
	binary_describe(*binary, &module);
	binary_destroy(TAKE(*binary));
	unlink(path);
	return binary_of_module(&module, roots, binary);
}

static void offset_print(struct binary *binary, uint64_t offset)
{
	const struct elf_symbol *symbol = binary_function(binary, offset);
	struct trace_line lines[TRACE_MAX_INLINED];
	uint32_t count = getenv("LINES_TOO") ? binary_lines(binary, offset, lines) : 0;

	fputs(symbol ? symbol->name : "(none)", stdout);
	for (uint32_t i = 0; i < count; i++)
		printf("\t%s%s%s:%u", lines[i].function, *lines[i].function ? " " : "",
		       lines[i].file, lines[i].line);
	putchar('\n');
}

int main(int argc, char **argv)
{
	CLEANUP_ELF_FILE struct elf_file file = { 0 };
	const char *roots[] = { argc < 3 ? NULL : argv[2], NULL };
	struct binary *binary = NULL;
	struct elf_identity identity;
	struct error *error;

	if (argc < 3)
		return error_report(error_usage("symbolize FILE DEBUG_ROOT [OFFSET...]"));
	error = elf_file_open(&file, argv[1]) ?: elf_identify(&file.image.reader, &identity);
	error = error ?: binary_open(&file.image, argv[1], &identity, roots, &binary);
	if (!error && getenv("GONE"))
		error = binary_reopen(argv[1], &identity, roots, &binary);
	if (error)
		return error_report(error);
	fputs(identity.kind == ELF_IDENTITY_BUILD_ID ? "build-id " : "hash ", stdout);
	for (size_t i = 0; i < identity.size; i++)
		printf("%02x", identity.bytes[i]);
	putchar('\n');
	for (int i = 3; i < argc; i++)
		offset_print(binary, strtoull(argv[i], NULL, 0));
	if (binary_why_unnamed(binary))
		notice("%s", binary_why_unnamed(binary));
	if (binary_why_no_lines(binary))
		notice("%s", binary_why_no_lines(binary));
	binary_destroy(binary);
	return 0;
}
