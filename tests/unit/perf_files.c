// SPDX-License-Identifier: MIT
/* The perf source reads a mapped file only if the path still leads to that file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "collect/perf_files.h"

struct fixture {
	struct source_sink sink;
	struct perf_files files;
	struct perf_mapping mapping;
	uint64_t file_id;
	char path[32];
};

static void task_take(struct source_sink *sink, const struct task_event *event)
{
	container_of(sink, struct fixture, sink)->file_id = event->mapping.file_id;
}

/* A file of three bytes, mapped by a process that has ended since. */
static int fixture_create(void **state)
{
	struct fixture *fixture = xcalloc(1, sizeof(*fixture));
	struct stat status;
	int fd;

	*fixture = (struct fixture){ .sink.task = task_take, .path = "/tmp/sep-mapped-XXXXXX" };
	*state = fixture;
	fd = mkstemp(fixture->path);
	if (write(fd, "abc", 3) != 3 || fstat(fd, &status) || close(fd))
		return -1;
	fixture->mapping = (struct perf_mapping){ .time_ns = clock_ns(CLOCK_MONOTONIC) + NS_PER_MS,
						  .pid = INT32_MAX,
						  .is_listed = true,
						  .path = fixture->path,
						  .device = status.st_dev,
						  .inode = status.st_ino };
	return 0;
}

static int fixture_destroy(void **state)
{
	struct fixture *fixture = *state;

	unlink(fixture->path);
	perf_files_free(&fixture->files);
	free(fixture);
	return 0;
}

static ssize_t held_read(struct fixture *fixture, uint64_t id)
{
	char bytes[8];

	return perf_files_read(&fixture->files, id, bytes, sizeof(bytes), 0);
}

static uint64_t report(struct fixture *fixture)
{
	perf_files_report(&fixture->files, &fixture->mapping, &fixture->sink);
	return fixture->file_id;
}

static void a_held_file_outlives_its_path_until_released(void **state)
{
	struct fixture *fixture = *state;
	uint64_t id = report(fixture);

	assert_int_equal(report(fixture), id);
	unlink(fixture->path);
	assert_false(perf_files_release(&fixture->files, id, fixture->mapping.time_ns));
	assert_int_equal(held_read(fixture, id), 3);
	assert_true(perf_files_release(&fixture->files, id, UINT64_MAX));
	assert_int_equal(held_read(fixture, id), -ENOENT);
}

static void another_inode_at_the_path_is_not_read(void **state)
{
	struct fixture *fixture = *state;

	fixture->mapping.inode++;
	assert_int_equal(held_read(fixture, report(fixture)), -ESRCH);
}

static void another_build_at_the_path_is_not_read(void **state)
{
	struct fixture *fixture = *state;

	fixture->mapping.path = "/proc/self/exe";
	fixture->mapping.build_id = (struct elf_identity){ ELF_IDENTITY_BUILD_ID, 20, { 1 } };
	assert_int_equal(held_read(fixture, report(fixture)), -ESRCH);
}

static void a_file_written_after_it_was_mapped_is_not_read(void **state)
{
	struct fixture *fixture = *state;
	uint64_t id = report(fixture);

	assert_int_equal(truncate(fixture->path, 2), 0);
	assert_int_equal(held_read(fixture, id), -ESTALE);
	fixture->mapping.time_ns -= NS_PER_S;
	assert_int_equal(held_read(fixture, report(fixture)), -ESTALE);
}

static void a_fifo_at_the_path_is_not_opened(void **state)
{
	struct fixture *fixture = *state;

	unlink(fixture->path);
	assert_int_equal(mkfifo(fixture->path, 0600), 0);
	assert_int_equal(held_read(fixture, report(fixture)), -ESRCH);
}

static void content_replace(const struct fixture *fixture, const char *bytes)
{
	CLEANUP_CLOSE int fd = open(fixture->path, O_WRONLY | O_CLOEXEC);
	struct stat before, after;

	assert_int_equal(fstat(fd, &before), 0);
	/* Until the coarse clock has moved on. */
	do {
		assert_int_equal(pwrite(fd, bytes, 3, 0), 3);
		assert_int_equal(
			futimens(fd, (struct timespec[]){ before.st_atim, before.st_mtim }), 0);
		assert_int_equal(fstat(fd, &after), 0);
	} while (!memcmp(&after.st_ctim, &before.st_ctim, sizeof(after.st_ctim)));
}

static void a_write_that_keeps_the_size_and_time_is_noticed(void **state)
{
	struct fixture *fixture = *state;
	uint64_t id = report(fixture);

	content_replace(fixture, "xyz");
	assert_int_equal(held_read(fixture, id), -ESTALE);
}

static void a_small_new_mapping_keeps_its_content_and_no_descriptor(void **state)
{
	struct fixture *fixture = *state;
	char bytes[4] = "";
	uint64_t id;

	fixture->mapping.is_listed = false;
	id = report(fixture);
	assert_int_equal(fixture->files.descriptor_count, 0);
	content_replace(fixture, "xyz");
	fixture->mapping.time_ns = clock_ns(CLOCK_MONOTONIC) + NS_PER_MS;
	assert_int_equal(perf_files_read(&fixture->files, report(fixture), bytes, 3, 0), 3);
	assert_string_equal(bytes, "xyz");
	assert_int_equal(perf_files_read(&fixture->files, id, bytes, 3, 0), 3);
	assert_string_equal(bytes, "abc");
	assert_int_equal(perf_files_read(&fixture->files, id, bytes, 3, 9), 0);
}

static void no_more_descriptors_are_held_than_the_limit(void **state)
{
	struct fixture *fixture = *state;
	CLEANUP_FREE char *alias = xasprintf("/.%s", fixture->path);
	uint64_t first, second;

	fixture->files.descriptor_limit = 1;
	first = report(fixture);
	fixture->mapping.path = alias;
	second = report(fixture);
	assert_int_equal(fixture->files.descriptor_count, 1);
	/* The second is read by its path, for as long as that leads to it. */
	assert_int_equal(held_read(fixture, second), 3);
	unlink(fixture->path);
	assert_int_equal(close(creat(fixture->path, 0600)), 0);
	assert_int_equal(held_read(fixture, second), -EMFILE);
	assert_int_equal(held_read(fixture, first), 3);
	assert_true(perf_files_release(&fixture->files, first, UINT64_MAX));
	assert_int_equal(fixture->files.descriptor_count, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_create, fixture_destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_held_file_outlives_its_path_until_released),
		TEST(another_inode_at_the_path_is_not_read),
		TEST(another_build_at_the_path_is_not_read),
		TEST(a_file_written_after_it_was_mapped_is_not_read),
		TEST(a_fifo_at_the_path_is_not_opened),
		TEST(a_write_that_keeps_the_size_and_time_is_noticed),
		TEST(a_small_new_mapping_keeps_its_content_and_no_descriptor),
		TEST(no_more_descriptors_are_held_than_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
