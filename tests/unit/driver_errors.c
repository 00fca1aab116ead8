// SPDX-License-Identifier: MIT
/* What is said when a call to the driver fails. The driver and the cgroup's files are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "collect/backend.h"
#include "collect/driver_setup.h"

#define REFUSED "the driver refused the session: SEP_IOC_CONFIGURE: Cannot allocate memory"

static int failure;
static enum sep_refusal refusal;
static const char *const *files; /* paths and contents in turn, up to a NULL */

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	(void)fd;
	va_start(arguments, request);
	if (request == SEP_IOC_CONFIGURE)
		va_arg(arguments, struct sep_config *)->refusal = refusal;
	va_end(arguments);
	errno = failure;
	return failure ? -1 : 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode)
{
	for (const char *const *file = files; file && *file; file += 2)
		if (!strcmp(path, file[0]))
			return fmemopen((void *)file[1], strlen(file[1]), mode);
	errno = ENOENT;
	return NULL;
}

static void assert_cause(struct error *error, const char *cause)
{
	assert_non_null(error);
	assert_string_equal(error->cause, cause);
	assert_int_equal(error->number, failure);
	error_destroy(error);
}

static struct error *query(int number, uint32_t abi_version)
{
	struct sep_info info = { .abi_version = abi_version };

	failure = number;
	return driver_query(-1, &info);
}

static struct error *configure(int number, enum sep_refusal why, const char *const *machine)
{
	struct event event = { .name = "cpu-clock", .kind = EVENT_CLOCK, .period = NS_PER_MS };
	struct source_config config = { .events = &event, .event_count = 1 };
	struct sep_info info = { 0 };
	struct sep_config session;
	struct error *error;

	failure = number;
	refusal = why;
	files = machine;
	error = driver_configure(-1, &info, SEP_SOURCE_TIMER, &config, &session);
	files = NULL;
	return error;
}

static void test_only_an_unknown_request_or_abi_is_another_release(void **state)
{
	(void)state;
	assert_null(query(0, SEP_ABI_VERSION));
	assert_cause(
		query(0, 99),
		"the loaded driver belongs to another release of sep: its ABI is version 99, not 1");
	assert_cause(
		query(ENOTTY, 0),
		"the loaded driver belongs to another release of sep: SEP_IOC_INFO: Inappropriate ioctl for device");
	assert_cause(query(EACCES, 0), "cannot query /dev/sep: SEP_IOC_INFO: Permission denied");
	assert_cause(query(ENOMEM, 0),
		     "cannot query /dev/sep: SEP_IOC_INFO: Cannot allocate memory");
}

static void test_a_hook_that_is_refused_is_not_called_missing(void **state)
{
	(void)state;
	assert_cause(
		configure(ENOENT, SEP_REFUSAL_HOOKS, NULL),
		"this kernel lacks the hooks that the driver's names need: SEP_IOC_CONFIGURE: No such file or directory");
	assert_cause(
		configure(EBUSY, SEP_REFUSAL_HOOKS, NULL),
		"the kernel refused a kprobe or tracepoint of the driver: SEP_IOC_CONFIGURE: Device or resource busy");
}

static void test_a_lack_of_memory_names_the_lowest_limit_of_the_cgroups(void **state)
{
	/* clang-format off */
	static const char *const unified[] = {
		"/proc/self/cgroup", "0::/pod/box/task\n",
		"/sys/fs/cgroup/pod/box/task/memory.max", "max\n",
		"/sys/fs/cgroup/pod/box/memory.max", "33554432\n",
		"/sys/fs/cgroup/pod/memory.max", "67108864\n",
		NULL,
	};
	static const char *const old[] = {
		"/proc/self/cgroup", "5:pids:/other\n4:memory:/box\n0::/\n",
		"/sys/fs/cgroup/memory/box/memory.limit_in_bytes", "16777216\n",
		NULL,
	};
	static const char *const unlimited[] = {
		"/proc/self/cgroup", "4:memory:/\n",
		"/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n",
		NULL,
	};
	/* clang-format on */

	(void)state;
	assert_cause(configure(ENOMEM, SEP_REFUSAL_NONE, unified),
		     REFUSED " (the cgroup's memory.max is 32.0 MiB)");
	assert_cause(configure(ENOMEM, SEP_REFUSAL_NONE, old),
		     REFUSED " (the cgroup's memory.limit_in_bytes is 16.0 MiB)");
	assert_cause(configure(ENOMEM, SEP_REFUSAL_NONE, unlimited), REFUSED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_an_unknown_request_or_abi_is_another_release),
		cmocka_unit_test(test_a_hook_that_is_refused_is_not_called_missing),
		cmocka_unit_test(test_a_lack_of_memory_names_the_lowest_limit_of_the_cgroups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
