// SPDX-License-Identifier: MIT
#include "seal/finder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "util/text.h"

static bool identity_matches(const struct elf_identity *identity, const struct trace_module *module)
{
	bool is_hash = identity->kind == ELF_IDENTITY_HASH;

	return identity->size && identity->size == module->identity_size &&
	       module->identity_kind == (is_hash ? TRACE_IDENTITY_HASH : TRACE_IDENTITY_BUILD_ID) &&
	       !memcmp(identity->bytes, module->identity, identity->size);
}

static bool succeeded(struct error *error)
{
	bool fine = !error;

	error_destroy(error);
	return fine;
}

bool reader_is_of_module(const struct elf_reader *reader, const struct trace_module *module)
{
	struct elf_identity identity;

	return succeeded(elf_identify(reader, &identity)) && identity_matches(&identity, module);
}

/* A path in a trace may by now be a FIFO or a device, which must not even be opened. */
static int regular_open(const char *path, struct elf_reader *reader)
{
	struct stat status;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	*reader = elf_reader_of_fd(fd, (uint64_t)status.st_size);
	return fd;
}

/* A hash reads the whole file, so only namesakes of a module without a build ID get one. */
static bool is_worth_hashing(const char *path, const struct survey *survey)
{
	u64map_for_each(entry, &survey->modules) {
		const struct surveyed_module *module = entry->pointer;

		if (module->stated.identity_kind == TRACE_IDENTITY_HASH &&
		    !strcmp(basename(module->path), basename(path)))
			return true;
	}
	return false;
}

static void file_consider(struct finder *finder, const char *path, bool was_named,
			  const struct survey *survey)
{
	struct elf_identity identity;
	struct elf_reader reader;
	CLEANUP_CLOSE int fd = regular_open(path, &reader);

	if (fd < 0 || !succeeded(elf_build_id(&reader, &identity)))
		return;
	if (identity.kind == ELF_IDENTITY_NONE && (was_named || is_worth_hashing(path, survey)) &&
	    !succeeded(elf_identify(&reader, &identity)))
		return;
	u64map_for_each(entry, &survey->modules) {
		const struct surveyed_module *module = entry->pointer;

		if (identity_matches(&identity, &module->stated)) {
			vec_push(&finder->files, { xstrdup(path), identity });
			return;
		}
	}
}

static int entry_compare(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct error *finder_search(struct finder *finder, const char *place, const struct survey *survey)
{
	CLEANUP_FREE char *root = xstrdup(place);
	size_t before = finder->files.count;
	FTS *walk = NULL;

	if (!eaccess(root, R_OK))
		walk = fts_open((char *[]){ root, NULL },
				FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, entry_compare);
	if (!walk)
		return error_remedy(error_system(errno, "cannot search %s", place),
				    "Give --debug-dir a folder or a file that you may read.");
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			file_consider(finder, entry->fts_path, !entry->fts_level, survey);
	fts_close(walk);
	if (finder->files.count == before) {
		CLEANUP_FREE char *shown = text_printable(place);

		notice("no file in %s is of a build that the trace has.", shown);
	}
	return NULL;
}

void finder_free(struct finder *finder)
{
	vec_for_each(file, &finder->files)
		free(file->path);
	vec_free(&finder->files);
}

const char **finder_list(const struct finder *finder, const struct trace_module *module)
{
	const char **paths = xcalloc(finder->files.count + 1, sizeof(*paths));
	size_t count = 0;

	vec_for_each(file, &finder->files)
		if (identity_matches(&file->identity, module))
			paths[count++] = file->path;
	return paths;
}

int finder_open(const struct finder *finder, const struct trace_module *module,
		struct elf_reader *reader)
{
	CLEANUP_FREE const char **others = finder_list(finder, module);
	size_t next = 0;

	for (const char *path = module->path; path; path = others[next++]) {
		int fd = regular_open(path, reader);

		if (fd >= 0 && reader_is_of_module(reader, module))
			return fd;
		close_pointer(&fd);
	}
	return -1;
}
