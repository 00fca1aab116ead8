// SPDX-License-Identifier: MIT
#include "symbols/debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/stat.h>

#define LINK_SIZE_MAX (PATH_MAX + ELF_IDENTITY_MAX)
#define CHECKSUMMED_SIZE_MAX (UINT64_C(1) << 30)

struct hunt {
	const struct debug_search *search;
	struct elf_identity identity;
	bool has_checksum, is_shared;
	uint32_t checksum;
	struct elf_file *file;
	enum debug_result result;
};

/* Merely opening a FIFO or a device can block or do harm, so the kind is checked before. */
static struct error *regular_open(const char *path, int *fd, uint64_t *size)
{
	CLEANUP_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];

	if (handle < 0 || fstat(handle, &status))
		return error_system(errno, "cannot open the file");
	if (!S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Elf64_Ehdr))
		return error_create("not an ELF file");
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	*fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	*size = (uint64_t)status.st_size;
	return *fd < 0 ? error_system(errno, "cannot open the file") : NULL;
}

struct error *elf_file_open(struct elf_file *file, const char *path)
{
	uint64_t size = 0;
	struct error *error = regular_open(path, &file->fd, &size);
	struct elf_reader reader;

	if (error)
		return error;
	/* Reading ahead would fetch DWARF that may never be needed. */
	posix_fadvise(file->fd, 0, 0, POSIX_FADV_RANDOM);
	file->path = xstrdup(path);
	reader = elf_reader_of_fd(file->fd, size);
	error = elf_image_open(&file->image, &reader);
	if (error)
		elf_file_close(file);
	return error;
}

void elf_file_close(struct elf_file *file)
{
	if (!file->path)
		return;
	elf_image_close(&file->image);
	close(file->fd);
	free(TAKE(file->path));
}

uint64_t debug_info_size(struct elf_image *image)
{
	GElf_Shdr header;

	if (elf_image_section(image, ".debug_info", &header) ||
	    elf_image_section(image, ".zdebug_info", &header))
		return header.sh_size;
	return 0;
}

static enum debug_result checksum_check(const struct elf_reader *reader, uint32_t expected)
{
	CLEANUP_FREE uint8_t *buffer = xreallocarray(NULL, ELF_READ_MAX, 1);
	uint32_t checksum = 0;

	if (reader->size > CHECKSUMMED_SIZE_MAX)
		return DEBUG_UNREADABLE;
	for (uint64_t offset = 0; offset < reader->size; offset += ELF_READ_MAX) {
		size_t size = MIN(reader->size - offset, ELF_READ_MAX);
		struct error *error = elf_read(reader, offset, buffer, size);

		if (error) {
			error_destroy(error);
			return DEBUG_UNREADABLE;
		}
		checksum = lzma_crc32(buffer, size, checksum);
	}
	return checksum == expected ? DEBUG_FOUND : DEBUG_OTHER_BUILD;
}

/* A build ID decides where both have one: dwz and compression change the checksum, not the code. */
static enum debug_result candidate_check(const struct hunt *hunt, struct elf_image *image)
{
	struct elf_identity found;
	struct error *error = elf_image_build_id(image, &found);
	GElf_Shdr header;

	if (error) {
		error_destroy(error);
		return DEBUG_UNREADABLE;
	}
	if (!hunt->is_shared && !elf_image_section_of_type(image, SHT_SYMTAB, &header) &&
	    !debug_info_size(image))
		return DEBUG_ABSENT;
	if (found.size && hunt->identity.kind == ELF_IDENTITY_BUILD_ID)
		return memcmp(&found, &hunt->identity, sizeof(found)) ? DEBUG_OTHER_BUILD :
									DEBUG_FOUND;
	if (hunt->has_checksum)
		return checksum_check(&image->reader, hunt->checksum);
	return DEBUG_OTHER_BUILD;
}

static PRINTF_LIKE(2, 3) void hunt_try(struct hunt *hunt, const char *format, ...)
{
	CLEANUP_FREE char *path = NULL;
	enum debug_result result;
	struct error *error;
	va_list arguments;

	if (hunt->result == DEBUG_FOUND)
		return;
	va_start(arguments, format);
	path = xvasprintf(format, arguments);
	va_end(arguments);
	if (!strcmp(path, hunt->search->path))
		return;
	error = elf_file_open(hunt->file, path);
	if (!error)
		result = candidate_check(hunt, &hunt->file->image);
	else if (error->number == ENOENT || error->number == ENOTDIR)
		result = DEBUG_ABSENT;
	else
		result = DEBUG_UNREADABLE;
	error_destroy(error);
	if (result != DEBUG_FOUND)
		elf_file_close(hunt->file);
	hunt->result = MAX(hunt->result, result);
}

/* A root may be a file. It is no news that it belongs to another module. */
static void hunt_try_root(struct hunt *hunt, const char *root)
{
	enum debug_result before = hunt->result;

	hunt_try(hunt, "%s", root);
	if (hunt->result != DEBUG_FOUND)
		hunt->result = before;
}

static void hunt_by_build_id(struct hunt *hunt, const char *fetched)
{
	static const char digits[] = "0123456789abcdef";
	char hex[2 * ELF_IDENTITY_MAX + 1] = "";

	if (hunt->identity.kind != ELF_IDENTITY_BUILD_ID)
		return;
	for (size_t i = 0; i < hunt->identity.size; i++) {
		hex[2 * i] = digits[hunt->identity.bytes[i] / 16];
		hex[2 * i + 1] = digits[hunt->identity.bytes[i] % 16];
	}
	if (fetched)
		hunt_try(hunt, "%s", fetched);
	for (const char *const *root = hunt->search->roots; root && *root; root++) {
		hunt_try_root(hunt, *root);
		hunt_try(hunt, "%s/.build-id/%.2s/%s.debug", *root, hex, hex + 2);
	}
	hunt_try(hunt, "%s/.build-id/%.2s/%s.debug", ELF_DEBUG_ROOT, hex, hex + 2);
}

static void hunt_by_name(struct hunt *hunt, const char *name, const char *suffix)
{
	const char *path = hunt->search->path, *slash = strrchr(path, '/');
	int length = slash ? (int)(slash - path) + 1 : 0;

	for (const char *const *root = hunt->search->roots; root && *root; root++) {
		hunt_try_root(hunt, *root);
		hunt_try(hunt, "%s/%s%s", *root, name, suffix);
		hunt_try(hunt, "%s/%.*s%s%s", *root, length, path, name, suffix);
	}
	if (!slash)
		return;
	hunt_try(hunt, "%.*s%s%s", length, path, name, suffix);
	hunt_try(hunt, "%.*s.debug/%s%s", length, path, name, suffix);
	hunt_try(hunt, "%s/%.*s%s%s", ELF_DEBUG_ROOT, length, path, name, suffix);
}

/* A section that holds a name, and *rest more bytes after the name's end. */
static const char *link_read(struct elf_image *image, const char *section, size_t *rest)
{
	const char *name = NULL;
	GElf_Shdr header;

	if (elf_image_section(image, section, &header))
		name = elf_image_bytes(image, &header, LINK_SIZE_MAX);
	if (!name || !*name || !memchr(name, 0, header.sh_size))
		return NULL;
	*rest = header.sh_size - strlen(name) - 1;
	return name;
}

enum debug_result debug_file_find(const struct debug_search *search, struct elf_image *image,
				  struct elf_file *file)
{
	struct hunt hunt = { .search = search, .identity = search->identity, .file = file };
	const char *name;
	size_t rest;

	hunt_by_build_id(&hunt, search->fetched.debug);
	if (hunt.result == DEBUG_FOUND)
		return DEBUG_FOUND;
	if (!image) {
		hunt_by_name(&hunt, basename(search->path), ".debug");
		hunt_by_name(&hunt, basename(search->path), "");
		return hunt.result;
	}
	name = link_read(image, ".gnu_debuglink", &rest);
	if (name && !strchr(name, '/') && rest >= sizeof(hunt.checksum)) {
		hunt.has_checksum = true;
		memcpy(&hunt.checksum, name + strlen(name) + 1 + rest - sizeof(hunt.checksum),
		       sizeof(hunt.checksum));
		hunt_by_name(&hunt, name, "");
	}
	return hunt.result;
}

const char *debug_shared_link(struct elf_image *image, struct elf_identity *identity)
{
	size_t size;
	const char *name = link_read(image, ".gnu_debugaltlink", &size);

	if (!name || !size || size > ELF_IDENTITY_MAX)
		return NULL;
	*identity = (struct elf_identity){ .kind = ELF_IDENTITY_BUILD_ID, .size = (uint32_t)size };
	memcpy(identity->bytes, name + strlen(name) + 1, size);
	return name;
}

bool debug_shared_find(const struct debug_search *search, struct elf_image *image, const char *path,
		       struct elf_file *file)
{
	struct hunt hunt = { .search = search, .is_shared = true, .file = file };
	const char *name = debug_shared_link(image, &hunt.identity);
	CLEANUP_FREE char *real = NULL;

	if (!name)
		return false;
	hunt_by_build_id(&hunt, search->fetched.shared);
	/* The entries of .build-id may be links, and a relative name starts at their target. */
	real = realpath(path, NULL);
	if (name[0] == '/')
		hunt_try(&hunt, "%s", name);
	else if (real)
		hunt_try(&hunt, "%.*s%s", (int)(basename(real) - real), real, name);
	for (const char *const *root = search->roots; root && *root; root++)
		hunt_try(&hunt, "%s/.dwz/%s", *root, basename(name));
	return hunt.result == DEBUG_FOUND;
}
