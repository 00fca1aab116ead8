// SPDX-License-Identifier: MIT
#include "collect/perf_proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

struct listing {
	uint32_t pid;
	uint64_t time_ns;
	struct perf_files *files;
	struct source_sink *sink;
};

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool mapping_parse(char *line, bool only_code, struct perf_mapping *mapping)
{
	uint32_t major, minor;
	char *at;

	mapping->start = strtoull(line, &at, 16);
	if (*at != '-')
		return false;
	mapping->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6 || (only_code && at[3] != 'x'))
		return false;
	mapping->file_offset = strtoull(at + 5, &at, 16);
	major = (uint32_t)strtoul(at, &at, 16);
	if (*at != ':')
		return false;
	minor = (uint32_t)strtoul(at + 1, &at, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	mapping->path = at;
	return true;
}

size_t perf_proc_mappings(const char *path, bool only_code, perf_mapping_visitor *visit,
			  void *context)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *line = NULL;
	size_t capacity = 0, count = 0;

	while (file && getline(&line, &capacity, file) > 0) {
		struct perf_mapping mapping = { 0 };

		if (mapping_parse(line, only_code, &mapping)) {
			visit(context, &mapping);
			count++;
		}
	}
	return count;
}

static void ids_read(const char *path, struct u64map *ids)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		uint64_t id = strtoull(entry->d_name, NULL, 10);

		if (id)
			u64map_insert(ids, id);
	}
	closedir(folder);
}

void perf_proc_threads(uint32_t pid, struct u64map *threads)
{
	CLEANUP_FREE char *path = xasprintf("/proc/%u/task", pid);

	ids_read(path, threads);
}

static bool task_report(const struct listing *listing, enum task_event_kind kind, uint32_t tid)
{
	CLEANUP_FREE char *path = xasprintf("/proc/%u/task/%u/comm", listing->pid, tid);
	CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct task_event event = {
		.kind = kind,
		.time_ns = listing->time_ns,
		.pid = listing->pid,
		.tid = tid,
	};
	ssize_t length = fd < 0 ? -1 : read(fd, event.name, sizeof(event.name));

	if (length <= 0)
		return false;
	/* That is the newline, or the first byte too many of a kernel thread's long name. */
	event.name[length - 1] = '\0';
	listing->sink->task(listing->sink, &event);
	return true;
}

static void mapping_report(void *context, const struct perf_mapping *line)
{
	const struct listing *listing = context;
	struct perf_mapping mapping = *line;

	mapping.pid = listing->pid;
	mapping.time_ns = listing->time_ns;
	perf_files_report(listing->files, &mapping, listing->sink);
}

static bool mappings_report(struct listing *listing, uint32_t tid)
{
	CLEANUP_FREE char *path = xasprintf("/proc/%u/task/%u/maps", listing->pid, tid);

	return perf_proc_mappings(path, true, mapping_report, listing) > 0;
}

/* The time is taken first, so that whatever changes during the reading is replayed after it. */
static void process_report(uint32_t pid, struct perf_files *files, struct source_sink *sink)
{
	struct listing listing = { pid, clock_ns(CLOCK_MONOTONIC), files, sink };
	CLEANUP(u64map_free) struct u64map threads = { 0 };
	bool mapped;

	if (!task_report(&listing, TASK_PROCESS, pid))
		return;
	mapped = mappings_report(&listing, pid);
	perf_proc_threads(pid, &threads);
	u64map_for_each(thread, &threads) {
		if (thread->key == pid)
			continue;
		task_report(&listing, TASK_NAME, (uint32_t)thread->key);
		/* A first thread that has ended shows no mappings. */
		mapped = mapped || mappings_report(&listing, (uint32_t)thread->key);
	}
}

void perf_proc_list(uint32_t pid, struct perf_files *files, struct source_sink *sink)
{
	CLEANUP(u64map_free) struct u64map processes = { 0 };

	if (pid)
		u64map_insert(&processes, pid);
	else
		ids_read("/proc", &processes);
	u64map_for_each(process, &processes)
		process_report((uint32_t)process->key, files, sink);
}
