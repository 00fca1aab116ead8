#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Large machines and long recordings, which are made up. make bench has their speed.

load common

@test "a trace of 512 CPUs and 5,000 processes reports the same on one core as on all" {
	"$BUILD/tools/make-large" 2000000 >sep.tb
	"$SEP" report -f csv >all 2>/dev/null
	expect_equal "$(sed -n 2p all | cut -d, -f1,3,4)" tenth,200000,10
	taskset -c "$(taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/')" "$SEP" report -f csv | cmp - all
	expect_equal "$("$SEP" report -f csv --by process | wc -l)" 5001
	expect_equal "$("$SEP" report -f csv --by cpu | wc -l)" 513
}

@test "damage among blocks that are decoded at once costs just its block" {
	"$BUILD/tools/make-large" 2000000 >sep.tb
	printf damage | dd of=sep.tb bs=1 seek=$(($(stat -c %s sep.tb) * 3 / 4)) conv=notrunc status=none
	run -3 "$SEP" info -f json
	expect_json '.samples < 2000000 and .samples >= 2000000 - 65536'
}

@test "a reading that takes long shows a bar on a terminal, and takes it away" {
	command -v script >/dev/null || skip "script is not installed"
	"$BUILD/tools/make-large" 1000000 >sep.tb
	mkfifo slow
	{ head -c 3000000 sep.tb && sleep 1 && tail -c +3000001 sep.tb; } >slow &
	SHELL=/bin/sh TERM=xterm script -qefc "${SEP@Q} info -o printed slow" screen </dev/null
	grep -aq $'sep: [0-9,]* samples\e\\[K\r.*\r\e\\[K' screen
	grep -q 1,000,000 printed
	"$SEP" info - >printed 2>errors < <(head -c 3000000 sep.tb && sleep 1 && tail -c +3000001 sep.tb)
	expect_equal "$(<errors)" ""
}

@test "the collector's memory does not grow, while processes come and go" {
	local samples middle last
	read -r samples _ _ middle last < <("$BUILD/tools/drain-rings" 8 180 10 sep.tb)
	# 12,000 processes come and go between the two, so 100 bytes for each would show.
	((last - middle < 1000))
	run -0 "$SEP" info -f json
	expect_json ".samples == $samples"
}
