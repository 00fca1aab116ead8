// SPDX-License-Identifier: MIT
/* The perf source reads a perf map only if it is a plain file of the process's user. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "collect/perf_jit.h"

struct fixture {
	struct perf_jit jit;
	struct perf_jit_way *way;
	pid_t pid;
	char *path, *other;
};

/* The way to the map of a process that made code and has ended since. */
static int fixture_create(void **state)
{
	struct fixture *fixture = xcalloc(1, sizeof(*fixture));

	*state = fixture;
	fixture->pid = fork();
	if (fixture->pid < 0)
		return -1;
	while (!fixture->pid)
		pause();
	perf_jit_prepare(&fixture->jit, (uint32_t)fixture->pid);
	kill(fixture->pid, SIGKILL);
	waitpid(fixture->pid, NULL, 0);
	fixture->path = xasprintf("/tmp/perf-%d.map", fixture->pid);
	fixture->other = xasprintf("/tmp/sep-other-%d.map", fixture->pid);
	return perf_jit_open_map(&fixture->jit, (uint32_t)fixture->pid, &fixture->way);
}

static int fixture_destroy(void **state)
{
	struct fixture *fixture = *state;

	perf_jit_close(fixture->way);
	perf_jit_free(&fixture->jit);
	unlink(fixture->other);
	free(fixture->path);
	free(fixture->other);
	free(fixture);
	return 0;
}

/* Reads the map, and removes it. */
static ssize_t map_take(const struct fixture *fixture)
{
	struct source_jit_status status;
	char bytes[8];
	ssize_t got = perf_jit_read(fixture->way, bytes, sizeof(bytes), 0, &status);

	unlink(fixture->path);
	return got;
}

static void other_create(const struct fixture *fixture)
{
	CLEANUP_CLOSE int fd = open(fixture->other, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	/* Some runtime has left a map under this pid. */
	if (!faccessat(AT_FDCWD, fixture->path, F_OK, AT_SYMLINK_NOFOLLOW))
		skip();
	assert_int_equal(write(fd, "abc", 3), 3);
}

static void a_map_is_read_after_its_process_has_ended(void **state)
{
	struct fixture *fixture = *state;
	struct perf_jit_way *late = NULL;

	other_create(fixture);
	assert_int_equal(map_take(fixture), -ENOENT);
	assert_int_equal(rename(fixture->other, fixture->path), 0);
	assert_int_equal(map_take(fixture), 3);
	perf_jit_expire(&fixture->jit, UINT64_MAX);
	assert_int_equal(perf_jit_open_map(&fixture->jit, (uint32_t)fixture->pid, &late), -ESRCH);
}

static void links_and_fifos_are_not_opened(void **state)
{
	struct fixture *fixture = *state;

	other_create(fixture);
	assert_int_equal(symlink(fixture->other, fixture->path), 0);
	assert_int_equal(map_take(fixture), -EINVAL);
	assert_int_equal(link(fixture->other, fixture->path), 0);
	assert_int_equal(map_take(fixture), -EINVAL);
	assert_int_equal(mkfifo(fixture->path, 0644), 0);
	assert_int_equal(map_take(fixture), -EINVAL);
}

static void another_users_map_is_not_read(void **state)
{
	struct fixture *fixture = *state;

	other_create(fixture);
	/* Only root can give a file away. */
	if (chown(fixture->other, geteuid() + 1, (gid_t)-1))
		skip();
	assert_int_equal(rename(fixture->other, fixture->path), 0);
	assert_int_equal(map_take(fixture), -EPERM);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_create, fixture_destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_map_is_read_after_its_process_has_ended),
		TEST(links_and_fifos_are_not_opened),
		TEST(another_users_map_is_not_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
