// SPDX-License-Identifier: MIT
/* Finds and reads a function's source files, and says where they may not be the build's. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "annotate/annotation.h"

#define SOURCE_MAX_BYTES (64U << 20)

/* The longest end of the path that is in one of the folders; else the path. The caller frees it. */
static char *path_find(const char *path, const char *const *folders)
{
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		for (const char *const *folder = folders; *folder; folder++) {
			CLEANUP_FREE char *candidate = xasprintf("%s/%s", *folder, tail);
			struct stat status;

			if (!stat(candidate, &status) && S_ISREG(status.st_mode))
				return TAKE(candidate);
		}
	}
	return xstrdup(path);
}

static void lines_split(struct source_file *file, size_t size)
{
	for (char *at = file->text, *last = file->text + size; at < last;) {
		char *end = memchr(at, '\n', (size_t)(last - at)) ?: last;

		*end = 0;
		if (end > at && end[-1] == '\r')
			end[-1] = 0;
		vec_push(&file->starts, at);
		at = end + 1;
	}
}

/* Returns why it cannot, or NULL. The path may by now be a FIFO or a device: those stay shut. */
static const char *file_read(struct source_file *file, const char *path, struct stat *status)
{
	CLEANUP_CLOSE int fd = -1;
	CLEANUP_FREE char *text = NULL;
	size_t size = 0;

	if (stat(path, status))
		return strerror(errno);
	if (!S_ISREG(status->st_mode))
		return "it is no regular file";
	if (status->st_size > SOURCE_MAX_BYTES)
		return "it is larger than 64 MiB";
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return strerror(errno);
	text = xcalloc((size_t)status->st_size + 1, 1);
	while (size < (size_t)status->st_size) {
		ssize_t more = read(fd, text + size, (size_t)status->st_size - size);

		if (more < 0)
			return strerror(errno);
		if (!more)
			break;
		size += (size_t)more;
	}
	file->text = TAKE(text);
	lines_split(file, size);
	return NULL;
}

static void doubts_warn(struct annotation *annotation, const struct source_file *file,
			const char *path, const struct stat *status, uint64_t recorded_unix_ns)
{
	static const char remedy[] = "Give --source-dir the sources that were built.";
	uint64_t built_ns = annotation->code.modified_unix_ns, last = 0;
	uint64_t modified_ns = (uint64_t)MAX(status->st_mtim.tv_sec, 0) * NS_PER_S +
			       (uint64_t)status->st_mtim.tv_nsec;
	bool after_build = built_ns && modified_ns > built_ns;

	/* A copy of the binary may be younger than the build, which the recording never is. */
	if (after_build || (recorded_unix_ns && modified_ns > recorded_unix_ns))
		warnings_add(&annotation->warnings, "newer-source", remedy,
			     "%s is newer than the %s, so its lines may have moved.", path,
			     after_build ? "binary" : "recording");
	u64map_for_each(entry, &file->lines)
		last = MAX(last, entry->key);
	if (last > file->starts.count)
		warnings_add(&annotation->warnings, "other-source", remedy,
			     "%s has %s %s, but the function has code at line %s.", path,
			     text_count(file->starts.count).text,
			     plural(file->starts.count, "line", "lines"), text_count(last).text);
}

void annotation_read_sources(struct annotation *annotation, const char *const *folders,
			     uint64_t recorded_unix_ns)
{
	vec_for_each(file, &annotation->files) {
		CLEANUP_FREE char *path = path_find((*file)->path, folders);
		struct stat status;
		const char *why = file_read(*file, path, &status);

		if (why)
			warnings_add(&annotation->warnings, "no-source",
				     "Give --source-dir the folder that has it.",
				     "The source %s cannot be read: %s.", path, why);
		else
			doubts_warn(annotation, *file, path, &status, recorded_unix_ns);
	}
}
