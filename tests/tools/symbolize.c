// SPDX-License-Identifier: MIT
/* symbolize FILE DEBUG_ROOT [OFFSET...]: prints the file's identity, then each offset's function. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "symbols/elf.h"

int main(int argc, char **argv)
{
	CLEANUP_CLOSE int fd = argc < 3 ? -1 : open(argv[1], O_RDONLY | O_CLOEXEC);
	struct elf_symbols *symbols = NULL;
	struct elf_identity identity;
	struct elf_reader reader;
	struct error *error;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return error_report(error_system(errno, "symbolize FILE DEBUG_ROOT [OFFSET...]"));
	reader = elf_reader_of_fd(fd, (uint64_t)status.st_size);
	error = elf_identify(&reader, &identity) ?: elf_symbols_load(&reader, argv[2], &symbols);
	if (error)
		return error_report(error);
	fputs(identity.kind == ELF_IDENTITY_BUILD_ID ? "build-id " : "hash ", stdout);
	for (size_t i = 0; i < identity.size; i++)
		printf("%02x", identity.bytes[i]);
	putchar('\n');
	for (int i = 3; i < argc; i++) {
		const struct elf_symbol *symbol =
			elf_symbols_find(symbols, strtoull(argv[i], NULL, 0));

		puts(symbol ? symbol->name : "(none)");
	}
	elf_symbols_destroy(symbols);
	return 0;
}
