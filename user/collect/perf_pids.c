// SPDX-License-Identifier: MIT
#include "collect/perf_pids.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

#include "util/vec.h"

#define LEVELS_MAX 33 /* of pid namespaces */
#define READ_SIZE 4096
#define STAT_FLAGS 9
#define STAT_HEAP_START 47
#define STAT_START 22
#define FLAG_EXITING 4

/* How many namespaces ours is below that of /proc; -1 if we are not in it at all. */
static int own_level;

char *perf_pid_read(int folder, const char *name)
{
	CLEANUP_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	VEC(char) text = { 0 };
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		vec_reserve(&text, text.count + READ_SIZE + 1);
		got = read(fd, text.items + text.count, READ_SIZE);
		text.count += (size_t)MAX(got, 0);
	} while (got > 0);
	text.items[text.count] = '\0';
	if (got < 0)
		vec_free(&text);
	return text.items;
}

/* Reads the numbers after a label such as "\nUid:", and returns how many there are. */
static int numbers_parse(const char *text, const char *label, uint32_t numbers[LEVELS_MAX])
{
	char *at = text ? strstr(text, label) : NULL;
	int count = 0;

	if (!at)
		return 0;
	for (at += strlen(label); *at == '\t' && count < LEVELS_MAX;)
		numbers[count++] = (uint32_t)strtoul(at, &at, 10);
	return count;
}

static void own_level_read(void)
{
	CLEANUP_FREE char *status = perf_pid_read(AT_FDCWD, "/proc/self/status");
	uint32_t ids[LEVELS_MAX];
	int count = numbers_parse(status, "\nNSpid:", ids);

	own_level = !status ? -1 : count ? count - 1 : 0;
}

static int level(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, own_level_read);
	return own_level;
}

/* The number that /proc has for a process, or 0. */
static uint32_t pid_translate(uint32_t pid)
{
	CLEANUP_CLOSE int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	CLEANUP_FREE char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	CLEANUP_FREE char *info = perf_pid_read(AT_FDCWD, path);
	uint32_t ids[LEVELS_MAX];

	return numbers_parse(info, "\nPid:", ids) ? ids[0] : 0;
}

int perf_pid_open(uint32_t tid)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%u", level() ? pid_translate(tid) : tid);
	fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd >= 0 ? fd : errno == ENOENT ? -ESRCH : -errno;
}

/* Our id for a task that /proc has by a number, or 0. A namespace beside ours has ids as deep. */
static uint32_t number_translate(int folder, uint32_t number)
{
	CLEANUP_FREE char *path = xasprintf("%u/status", number);
	CLEANUP_FREE char *status = perf_pid_read(folder, path);
	uint32_t tids[LEVELS_MAX], pids[LEVELS_MAX];
	int at = level();

	if (at < 0 || numbers_parse(status, "\nNSpid:", tids) <= at ||
	    numbers_parse(status, "\nNStgid:", pids) <= at)
		return 0;
	return pid_translate(pids[at]) == pids[0] ? tids[at] : 0;
}

int perf_pids_list(int at, const char *name, struct u64map *ids)
{
	int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!folder) {
		int failure = errno;

		close_pointer(&fd);
		return failure;
	}
	while ((entry = readdir(folder))) {
		uint32_t number = (uint32_t)strtoul(entry->d_name, NULL, 10);
		uint32_t id = number && level() ? number_translate(fd, number) : number;

		if (id)
			u64map_insert(ids, id)->value = number;
	}
	closedir(folder);
	return 0;
}

bool perf_pid_ids(int folder, struct perf_task_ids *ids)
{
	CLEANUP_FREE char *status = perf_pid_read(folder, "status");
	uint32_t tids[LEVELS_MAX], pids[LEVELS_MAX], users[LEVELS_MAX];
	/* A kernel without pid namespaces has only the plain lines. */
	int count =
		numbers_parse(status, "\nNSpid:", tids) ?: numbers_parse(status, "\nPid:", tids);

	if (!count || numbers_parse(status, "\nUid:", users) != 4 ||
	    (numbers_parse(status, "\nNStgid:", pids) ?: numbers_parse(status, "\nTgid:", pids)) !=
		    count ||
	    !pids[count - 1] || !tids[count - 1])
		return false;
	*ids = (struct perf_task_ids){ pids[count - 1], tids[count - 1], count - 1 > level(),
				       users[1], users[3] };
	return true;
}

bool perf_pid_state(int folder, struct perf_task_state *state)
{
	CLEANUP_FREE char *text = perf_pid_read(folder, "stat");
	/* The second field is the name, in brackets, and may hold anything. */
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int field = 3; at && (at = strchr(at + 1, ' ')); field++) {
		if (field == STAT_FLAGS)
			state->is_exiting = strtoull(at, NULL, 10) & FLAG_EXITING;
		if (field == STAT_START) {
			state->start_boot_ns = strtoull(at, NULL, 10) *
					       (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
			return true;
		}
	}
	return false;
}

uint64_t perf_pid_heap_start(uint32_t pid)
{
	CLEANUP_CLOSE int folder = perf_pid_open(pid);
	CLEANUP_FREE char *text = folder < 0 ? NULL : perf_pid_read(folder, "stat");
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int field = 3; at && field <= STAT_HEAP_START; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

int perf_pid_open_path(int folder, const char *path)
{
	CLEANUP_CLOSE int root = openat(folder, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	CLEANUP_FREE char *copy = NULL;
	int fd;

	if (root < 0)
		return errno == ENOENT ? -ESRCH : -errno;
	fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	if (fd >= 0)
		return fd;
	if (errno != ENOSYS && errno != EPERM && errno != EAGAIN)
		return -errno;

	/* Where that call is filtered, no link is followed at all. */
	copy = xstrdup(path);
	fd = fcntl(root, F_DUPFD_CLOEXEC, 0);
	for (char *rest = copy, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
		CLEANUP_CLOSE int parent = fd;

		if (!strcmp(name, ".."))
			return -ENOENT;
		fd = openat(parent, *name ? name : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0)
			return -errno;
	}
	return fd < 0 ? -errno : fd;
}
