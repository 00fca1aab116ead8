# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016
# machines: zen4
# JIT code through the driver.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

setup() { driver_load; }

test_a_member_names_roots_jit_code_in_a_container_that_has_gone() {
	local ready='sh:until sep report run.tb 2>&1 | grep -q "jit.*dumped"; do sleep 0.2; done'
	session_begin -a -e instructions:u -c "$OFF_BEAT"
	# As Java does, it writes its perf map last. The jitdump's name says that it is being watched.
	contain -t /tmp jit dump load:0:dumped turns:0:2000000 "$ready" \
		'sh:echo 10000040 40 mapped >$MAP.new' load:1: turns:1:2000000 'sh:mv $MAP.new $MAP'
	session_end
	assert_equal "$(field backend)" driver
	assert_named dumped '[jit]'
	assert_named mapped '[jit]'
}

test_a_collector_in_a_container_hears_its_commands_library() {
	contain -p /proc sep record -q --force -o run.tb "${GENTLY[@]}" -- itt methods
	report
	assert_equal "$(field backend)" driver
	assert_between "$(rows_sum samples 'name == "second" && module == "[jit]"')" 1 1000000 \
		"samples of a method"
}
