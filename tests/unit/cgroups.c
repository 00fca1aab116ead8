// SPDX-License-Identifier: MIT
/* The names that container runtimes give their cgroups. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collect/cgroups.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OUTER "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define POD "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1a2b_3c4d.slice"

static void test_each_runtimes_names_give_the_id(void **state)
{
	static const char *const paths[] = {
		"/docker/" ID,
		"/system.slice/docker-" ID ".scope",
		"/system.slice/docker-" ID ".scope/init.scope",
		"/default/" ID,
		"/system.slice/nerdctl-" ID ".scope",
		"/kubepods/besteffort/pod1a2b3c4d-0000-1111-2222-333344445555/" ID,
		POD "/cri-containerd-" ID ".scope",
		"/system.slice/containerd.service/kubepods-pod1a2b.slice:cri-containerd:" ID,
		POD "/crio-" ID ".scope/container",
		"/kubepods/pod1a2b/crio-" ID,
		"/machine.slice/libpod-" ID ".scope",
		"/libpod_parent/libpod-" ID,
		"/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID
		".scope/container",
		"/docker/" OUTER "/kubepods/pod1a2b/" ID,
		"/../docker-" ID ".scope",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const char *id = cgroup_container(paths[i]);

		assert_non_null(id);
		assert_memory_equal(id, ID, CONTAINER_ID_LENGTH);
	}
}

static void test_what_runs_beside_a_container_is_not_in_it(void **state)
{
	static const char *const paths[] = {
		"",
		"/",
		"/system.slice/docker.service",
		POD,
		POD "/crio-conmon-" ID ".scope",
		"/machine.slice/libpod-conmon-" ID ".scope",
		"/machine.slice/machine-libpod_pod_" ID ".slice",
		"/system.slice/run-docker-" ID ".mount",
		"/docker/" ID "0",
		"/docker/0123456789ab",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_null(cgroup_container(paths[i]));
}

static void assert_listing(const char *text, const char *wanted)
{
	CLEANUP_FREE char *path = cgroup_of_listing(text);

	assert_string_equal(path ?: "(none)", wanted);
}

static void test_the_hierarchy_that_says_most_names_a_task(void **state)
{
	(void)state;
	assert_listing("0::/a:b\n", "/a:b");
	assert_listing("2:cpu:/one\n0::/two\n", "/two");
	assert_listing("2:cpu:/\n1:name=systemd:/one\n0::/\n", "/one");
	assert_listing("2:cpu:/docker/" ID "\n0::/system.slice/containerd.service\n",
		       "/docker/" ID);
	assert_listing("2:cpu:/\n", "/");
	assert_listing("nonsense\n", "(none)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_runtimes_names_give_the_id),
		cmocka_unit_test(test_what_runs_beside_a_container_is_not_in_it),
		cmocka_unit_test(test_the_hierarchy_that_says_most_names_a_task),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
