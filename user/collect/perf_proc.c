// SPDX-License-Identifier: MIT
#include "collect/perf_proc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "collect/perf_pids.h"

struct listing {
	int folder;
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
	mapping->is_data = at[3] != 'x';
	mapping->is_guard = !strncmp(at + 1, "---", 3);
	mapping->is_shared = at[4] == 's';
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

size_t perf_proc_mappings(int at, const char *path, bool only_code, perf_mapping_visitor *visit,
			  void *context)
{
	int fd = openat(at, path, O_RDONLY | O_CLOEXEC);
	CLEANUP_FCLOSE FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	CLEANUP_FREE char *line = NULL;
	size_t capacity = 0, count = 0;

	if (!file)
		close_pointer(&fd);
	while (file && getline(&line, &capacity, file) > 0) {
		struct perf_mapping mapping = { 0 };

		if (mapping_parse(line, only_code, &mapping)) {
			visit(context, &mapping);
			count++;
		}
	}
	return count;
}

int perf_proc_threads(uint32_t pid, struct u64map *threads)
{
	CLEANUP_CLOSE int folder = perf_pid_open(pid);

	return folder < 0 ? -folder : perf_pids_list(folder, "task", threads);
}

static bool task_report(const struct listing *listing, enum task_event_kind kind, uint32_t tid,
			const char *path)
{
	CLEANUP_CLOSE int fd = openat(listing->folder, path, O_RDONLY | O_CLOEXEC);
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
	mapping.is_listed = true;
	perf_files_report(listing->files, &mapping, listing->sink);
}

/* The time is taken first, so that whatever changes during the reading is replayed after it. */
static void process_report(uint32_t pid, struct perf_files *files, struct source_sink *sink)
{
	uint64_t time_ns = clock_ns(CLOCK_MONOTONIC);
	CLEANUP_CLOSE int folder = perf_pid_open(pid);
	struct listing listing = { folder, pid, time_ns, files, sink };
	CLEANUP(u64map_free) struct u64map threads = { 0 };
	bool mapped, only_code = !files->lists_data;

	if (folder < 0 || !task_report(&listing, TASK_PROCESS, pid, "comm"))
		return;
	mapped = perf_proc_mappings(folder, "maps", only_code, mapping_report, &listing);
	perf_pids_list(folder, "task", &threads);
	u64map_for_each(thread, &threads) {
		char path[32];

		if (thread->key == pid)
			continue;
		snprintf(path, sizeof(path), "task/%u/comm", (uint32_t)thread->value);
		task_report(&listing, TASK_NAME, (uint32_t)thread->key, path);
		/* A first thread that has ended shows no mappings. */
		snprintf(path, sizeof(path), "task/%u/maps", (uint32_t)thread->value);
		mapped = mapped ||
			 perf_proc_mappings(folder, path, only_code, mapping_report, &listing);
	}
}

void perf_proc_list(uint32_t pid, struct perf_files *files, struct source_sink *sink)
{
	CLEANUP(u64map_free) struct u64map processes = { 0 };

	if (pid)
		u64map_insert(&processes, pid);
	else
		perf_pids_list(AT_FDCWD, "/proc", &processes);
	u64map_for_each(process, &processes)
		process_report((uint32_t)process->key, files, sink);
}
