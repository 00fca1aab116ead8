# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016
# machines: cascadelake
# kernels: 6.1
# The commands "sep pax" and "sep pax hold".

setup() { [[ -d /sys/module/sep ]] || insmod-sep -g vtune >/dev/null; }

held() { sep pax --format json | jq -r '[.resources[] | select(.holder).name] | join(" ")'; }

test_a_lease_shows_its_holder_and_refuses_another() {
	assert_status 0 as_member sep pax hold --resource LINK,core -- sh -c \
		'echo $PPID >pid; sep pax >text; sep pax --format json >json; ! sep pax hold -- touch ran'
	assert_contains "$output" "the core PMU is held by pid $(<pid) (sep) of user member, since"
	[[ ! -e ran ]]
	assert_matches "$(<text)" "^core +held by a tool: pid $(<pid) .*memory +free.cache +free.link +held"
	assert_equal "$(jq -c '.resources[0].holder | [.kind, .pid, .uid, .user, .command]' json)" \
		"[\"tool\",$(<pid),61001,\"member\",\"sep\"]"
	assert_near "$(jq '.resources[0].holder.since' json)" "$EPOCHSECONDS" 0.00001
	assert_equal "$(held)" ""
}

test_a_holders_name_stays_text() {
	cp "$BUILD/sep" $'\e[2J\xff'
	$'./\e[2J\xff' pax hold -- sh -c 'sep pax >text; sep pax --format json >json'
	assert_contains "$(<text)" '(\x1b[2J\xff)'
	assert_equal "$(jq -r '.resources[0].holder.command' json)" $'\e[2J\\xff'
}

test_an_outsider_is_told_which_group_to_join() {
	assert_status 1 as_outsider sep pax
	assert_contains "$output" "'sudo usermod -aG vtune outsider', and log in again"
	assert_status 1 setpriv --reuid=61001 --regid=61001 --clear-groups sep pax
	assert_contains "$output" "after this login began"
	defer chmod 660 /dev/pax
	chmod 600 /dev/pax
	assert_status 1 as_member sep pax
	assert_contains "$output" "only root may use /dev/pax"
}

test_hold_passes_on_the_status() {
	assert_status 7 sep pax hold sh -c 'exit 7'
	assert_status 137 sep pax hold -- sh -c 'kill -KILL $$'
	assert_status 127 sep pax hold -- ./absent
	assert_status 126 sep pax hold -- /etc/passwd
}

test_the_command_does_not_inherit_the_lease() {
	sep pax hold -- sh -c 'sleep 600 & echo $! >pid'
	kill -0 "$(<pid)"
	assert_equal "$(held)" ""
}

# The tool notes each signal, and who holds the PMU while it cleans up.
tool_write() {
	cat >tool <<-'END'
		trap 'echo INT >>signals' INT
		trap 'echo TERM >>signals' TERM
		touch ready
		until [ -e signals ]; do sleep 0.1; done
		sleep 0.5
		sep pax >text
		exit 5
	END
}

assert_tool_cleaned_up() {
	assert_equal "$status" 5 status
	assert_equal "$(<signals)" "$1" signals
	assert_matches "$(<text)" "^core +held"
	assert_equal "$(held)" ""
}

test_the_lease_outlasts_sigterm_until_the_command_ends() {
	tool_write
	sep pax hold -- sh tool &
	wait_until 20 test -e ready
	kill -TERM $!
	status=0
	wait $! || status=$?
	assert_tool_cleaned_up TERM
}

test_ctrl_c_reaches_the_command_once() {
	tool_write
	run env --default-signal script -qec 'exec sep pax hold -- sh tool' /dev/null < <(
		wait_until 30 test -e ready
		printf '\003'
		wait_until 30 test -s text
	)
	assert_tool_cleaned_up INT
}
