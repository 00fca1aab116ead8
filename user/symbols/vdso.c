// SPDX-License-Identifier: MIT
#include "symbols/vdso.h"

#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define VDSO_SIZE_MAX (64U << 10)
#define MAPS_SIZE_MAX (1U << 20)
#define X32_CALL 0x40000000
#define OPCODE_JUMP 0xe9

/* What the child shares with its parent. */
struct exchange {
	char image[VDSO_SIZE_MAX];
	size_t size;
	char maps[MAPS_SIZE_MAX];
};

static void maps_read(char *maps)
{
	CLEANUP_CLOSE int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t size = 0;
	ssize_t got;

	while (fd >= 0 && (got = read(fd, maps + size, MAPS_SIZE_MAX - 1 - size)) > 0)
		size += (size_t)got;
	maps[size] = '\0';
}

/* The size of the next mapping whose name begins so, or 0. */
static size_t maps_next(char **maps, const char *name, void **start)
{
	char *line, *end;

	while ((line = strsep(maps, "\n"))) {
		if (!strstr(line, name) || strchr(line, '/'))
			continue;
		*start = (void *)strtoul(line, &end, 16);
		return strtoul(end + 1, NULL, 16) - (uintptr_t)*start;
	}
	return 0;
}

/* In a copy of a process with threads: it must not allocate. It swaps its vDSO for the other. */
static void child_run(struct exchange *exchange)
{
	static const char *const parts[] = { " [vvar", " [vdso]" };
	char *maps;
	void *start;
	size_t size;

	/* Where x32 processes can run, a vDSO at a low address may be theirs, which is a third. */
	if (syscall(X32_CALL | SYS_getpid) >= 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		maps_read(maps = exchange->maps);
		while ((size = maps_next(&maps, parts[i], &start)))
			munmap(start, size);
	}
	if (syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, 0) < 0)
		return;
	maps_read(maps = exchange->maps);
	size = maps_next(&maps, " [vdso]", &start);
	if (!size || size > VDSO_SIZE_MAX)
		return;
	memcpy(exchange->image, start, size);
	exchange->size = size;
}

static const struct exchange *exchange_run(void)
{
	struct exchange *exchange = mmap(NULL, sizeof(*exchange), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	if (exchange == MAP_FAILED)
		return NULL;
	/* The child gets no copy of the driver's descriptor, and its end raises no signal. */
	child = (pid_t)syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
	if (!child) {
		child_run(exchange);
		_exit(0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, __WCLONE));
	return exchange;
}

bool elf_reader_of_vdso_32(struct elf_reader *reader)
{
	static const struct exchange *exchange;

	exchange = exchange ?: exchange_run();
	if (!exchange || !exchange->size)
		return false;
	*reader = elf_reader_of_memory(exchange->image, exchange->size);
	return true;
}

/* Where a function leads that is nothing but a jump, after endbr or not; else 0. */
static uint64_t jump_target(struct elf_image *image, const struct elf_symbol *symbol)
{
	uint64_t size = symbol->end - symbol->start;
	const char *end = image->memory + symbol->end;
	int32_t distance;

	if ((size != 5 && (size != 9 || memcmp(end - size, "\xf3\x0f\x1e", 3) != 0)) ||
	    (uint8_t)end[-5] != OPCODE_JUMP)
		return 0;
	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return symbol->end + (uint64_t)distance;
}

/* The one function that jumps to an offset, or NULL. */
static const struct elf_symbol *jumper_find(struct elf_image *image,
					    const struct elf_symbols *symbols, uint64_t target)
{
	const struct elf_symbol *found = NULL;

	for (uint64_t at = 0; at < image->reader.size; at++) {
		const struct elf_symbol *symbol = elf_symbols_find(symbols, at);

		if (!symbol || symbol->start != at || jump_target(image, symbol) != target)
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

/* The index of the unwinding rules lists where each function starts. Addresses are offsets here. */
void vdso_bodies_load(struct plt *bodies, struct elf_image *image,
		      const struct elf_symbols *symbols)
{
	static const char format[] = { 1, 0x1b, 0x03, 0x3b };
	const size_t head = 12, row = 8;
	struct error *error;
	const char *index;
	GElf_Shdr header;

	if (image->reader.size > VDSO_SIZE_MAX ||
	    !elf_image_section(image, ".eh_frame_hdr", &header))
		return;
	error = elf_image_load(image, 0, image->reader.size);
	index = error ? NULL : elf_image_bytes(image, &header, VDSO_SIZE_MAX);
	error_destroy(error);
	if (!index || header.sh_size < head || memcmp(index, format, sizeof(format)) != 0)
		return;
	for (size_t at = head; at + 2 * row <= header.sh_size; at += row) {
		const struct elf_symbol *jumper;
		struct elf_symbol body;
		int32_t pair[3];

		memcpy(pair, index + at, sizeof(pair));
		body.start = header.sh_offset + (uint64_t)pair[0];
		body.end = header.sh_offset + (uint64_t)pair[2];
		if (!body.start || body.start >= body.end || elf_symbols_find(symbols, body.start))
			continue;
		jumper = jumper_find(image, symbols, body.start);
		if (!jumper)
			continue;
		body.name = jumper->name;
		vec_push(&bodies->entries, (struct plt_entry){ .symbol = body });
	}
}
