# SPDX-License-Identifier: MIT
# EMON's command lines. tests/guest/flags.sh has the counts of a PMU.
# shellcheck disable=SC2016,SC2154
load common

setup() {
	common_setup
	ln -s "$SEP" emon
}

teardown() { [[ ! -s pid ]] || kill -KILL "$(<pid)" 2>/dev/null || true; }

# refused TEXT ARGUMENT...
refused() {
	run -2 ./emon "${@:2}"
	expect_output "$1"
}

# The first word of each row.
shape() { cut -f 1 "$@" | xargs; }

@test "a flag that emon lacks, or flags that do not agree, are refused by name" {
	refused "emon needs events"
	refused "flag -w is not supported" -C cpu-clock -w 1
	refused "flag -collect-edp is not supported" -collect-edp
	refused "flag -start is not supported" -start
	refused "with ';', are not supported" -C "cpu-clock;task-clock"
	refused "-t needs a value" -C cpu-clock -t
	refused "-t" -C cpu-clock -t 10us
	refused "-l needs an interval" -C cpu-clock -t0 -l5
	refused "-stop takes no other" -stop -C cpu-clock
	refused "never closed" -C '(' cpu-clock -t1
	refused "more than 64 events" -C "$(printf 'cpu-clock,%.0s' {1..65})"
}

@test "a row is the event, the clock's ticks and a count for each CPU, with tabs" {
	require_system_wide_perf
	./emon -C "CPU-CLOCK, task-clock" -t0.2 -l 3 >rows
	expect_equal "$(shape rows)" "$(printf 'cpu-clock task-clock ========== %.0s' 1 2 3 | xargs)"
	mhz=$(./emon -v | sed -n 's/^TSC Freq: \(.*\) MHz/\1/p')
	# A CPU's clock event counts the nanoseconds for which the ticks were counted.
	awk -F '\t' -v cpus="$(getconf _NPROCESSORS_CONF)" -v mhz="$mhz" '
		NF > 1 { if (NF != cpus + 2) exit 1; ticks += $2; ns += $3 }
		END { exit (ticks / mhz * 1000 / ns - 1) ^ 2 > 0.25 ^ 2 }' rows
}

@test "a program is counted while it runs, keeps its flags, and stays out of the rows" {
	require_system_wide_perf
	run -5 --separate-stderr ./emon -C cpu-clock sh -c 'echo said "$1"; exit 5' - -t
	expect_equal "$(shape <<<"$output")" "cpu-clock =========="
	expect_stderr "said -t"
	run -0 --separate-stderr "$SEP" emon -t 500ms -l1 -f 'my rows' -C cpu-clock sleep 600
	expect_equal "$output$(shape 'my rows')" "cpu-clock =========="
}

@test "-s waits before it counts, and says so if that was all" {
	require_system_wide_perf
	run -1 ./emon -s 600 -C cpu-clock true
	expect_output "ended during the delay"
	run -0 --separate-stderr "$SEP" stat -D 2 -d 10ms -e cpu-clock -f json
	expect_json '.seconds < 1.9'
}

@test "an option file reads the same in every spelling" {
	require_system_wide_perf
	printf '# two clocks\n\n-t0.01 -l 2  # twice\n-C (\n  cpu-clock,\n# none\n  task-clock\n)\n-f "my rows"\n' >plain
	sed 's/$/\r/' plain >crlf
	{ printf '\xef\xbb\xbf' && cat crlf; } >bom
	iconv -t UTF-16 crlf >utf16
	tr '\n' '\r' <plain >cr
	printf -- '-C "cpu-clock,\n task-clock" \\\r\n -t 10ms -l2 -f my\\ rows' >quoted
	for file in plain crlf bom utf16 cr quoted; do
		rm -f 'my rows'
		run -0 ./emon -i $file
		expect_equal "$(shape 'my rows')" "cpu-clock task-clock ========== cpu-clock task-clock =========="
	done
	./emon -i plain -l1 -f later
	expect_equal "$(shape later)" "cpu-clock task-clock =========="
}

@test "an option file that is absent, endless or names itself is refused" {
	run -1 ./emon -i absent
	expect_output "cannot open the option file absent"
	run -1 ./emon -i /dev/zero
	expect_output "larger than 1 MiB"
	echo '-i loop' >loop
	refused "-i is given twice" -i loop
}

@test "-stop ends it from another shell, with its last rows written" {
	require_system_wide_perf
	run -1 ./emon -stop
	./emon -C cpu-clock -t 1h -l0 -f rows 2>/dev/null 3>&- &
	echo $! >pid
	await test -e rows
	run -1 "$SEP" -stop
	./emon -stop
	expect_equal "$(shape rows)" "cpu-clock =========="
	wait $!
}

@test "-M has a row for each CPU, as lscpu sees it" {
	expect_equal "$(./emon -M | tail -n +2 | cut -f 1)" "$(lscpu -p=CPU | grep -v '^#')"
	run -0 ./emon -v
	expect_output "SEP Driver Version:" "PAX Driver Version:"
}
