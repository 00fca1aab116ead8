# SPDX-License-Identifier: MIT
# What every subcommand shares: help, wrong usage, and output that cannot be written.
load common

# misused TEXT ARGUMENT...
misused() {
	run --separate-stderr "$SEP" "${@:2}"
	expect_status 2
	expect_equal "$output" ""
	expect_stderr "$1"
}

@test "each command's help goes to standard output, however it is asked for" {
	for command in record report view top annotate diff export dump info stat list check pax \
		"pax hold"; do
		read -ra words <<<"$command"
		run --separate-stderr "$SEP" help "${words[@]}"
		expect_status 0
		expect_output "Usage: sep $command"
		expect_equal "$("$SEP" "${words[@]}" --help)" "$output"
	done
	run --separate-stderr "$SEP" --help
	expect_status 0
	expect_output record report info stat list pax
}

@test "--version prints the version" {
	expect_equal "$("$SEP" --version)" "sep $(<"$ROOT/VERSION")"
}

@test "a mistyped command or option gets the nearest name" {
	misused "Usage: sep COMMAND"
	misused "Did you mean 'sep record'?" recrod
	misused "Did you mean 'sep report'?" help REPORT
	misused "'sep help' lists the commands." xyzzy
	misused "Did you mean --format?" pax --fromat=json
}

@test "a wrong option is named, with what is wrong about it" {
	misused "pax has no option -z" pax -z
	misused "--format needs a value" pax --format
	misused "--help takes no value" pax --help=all
	misused "Choose text or json." pax --format xml
	misused "did not expect the argument 'held'" pax held
}

@test "a terminal escape in an argument is not echoed" {
	misused '\x1b[2J' $'\e[2J'
}

@test "output that cannot be written is a failure" {
	# shellcheck disable=SC2016
	run sh -c '"$0" --version >/dev/full' "$SEP"
	expect_status 1
	expect_output "No space left on device"
}

@test "pax hold checks its arguments before it runs anything" {
	misused "needs a command" pax hold
	misused "Choose core, memory, cache or link." pax hold --resource core,disk -- touch ran
	misused "Choose core, memory, cache or link." pax hold --resource= -- touch ran
	[[ ! -e ran ]]
}

@test "without the driver, pax says how to load it and runs nothing" {
	require_no_driver
	run "$SEP" pax --format JSON
	expect_status 1
	expect_output "the pax driver is not loaded" insmod-sep
	run "$SEP" pax hold -- touch ran
	expect_status 1
	[[ ! -e ran ]]
}
