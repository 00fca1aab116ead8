# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Linux's uncore driver reads the set traffic on Intel's servers.
# machines: cascadelake icelake sapphirerapids
# more-machines: graniterapids
# kernels: 6.12
# boot: --sockets 2 --threads 2

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

test_perf_reads_each_channel_and_link() {
	local events=() path number way suffix suffixes=('') except=''
	needs_perf_uncore
	case $MACHINE/$KERNEL in
	sapphirerapids/6.1) except='^memory ' ;; # it has no names for their events
	*/5.10 | */6.1) except='^memory . 4 ' ;; # it refuses a channel that one socket lacks
	sapphirerapids/6.12) except='^link . 1 ' ;; # it takes every link for the first
	esac
	[[ $MACHINE != graniterapids ]] || suffixes=(_sch0 _sch1)
	while read -r path _ number _; do
		if [[ $path == link ]]; then
			events+=("uncore_upi_$number/event=3,umask=0xf,name=link_${number}_read/"
				"uncore_upi_$number/event=2,umask=0xf,name=link_${number}_write/")
			continue
		fi
		for way in read write; do
			for suffix in "${suffixes[@]}"; do
				events+=("uncore_imc_$number/cas_count_$way$suffix,name=memory_${number}_$way/")
			done
		done
	done < <(uncore rates | grep '^[a-z]* 0 ' | grep -v "${except:-^$}")
	uncore_load
	traffic_pause
	uncore_count "${events[@]}"
	uncore_compare "$except"
}

# The workload writes 128 MiB past the caches and reads it back, four times.
test_perf_counts_a_known_stream() {
	only_on cascadelake
	local percent way
	uncore_load
	traffic_pause
	for percent in 100 50; do
		knob_set stream-percent $percent
		perf stat -x , -o counts -C 0 -e uncore_imc_0/event=4,umask=0x3,name=lines_in/ \
			-e uncore_imc_0/event=4,umask=0xc,name=lines_out/ -- \
			sep check --workload=stream --workload-time=1ns
		for way in lines_in lines_out; do
			assert_near "$(count_of $way)" $((4 * (128 << 20) * percent / 6400)) 0.01 "$way at $percent%"
		done
	done
}

# lines_read: what the last burst read from socket 0's first channel.
lines_read() { awk '/^memory 0 0 / { print $4 }' moved; }

# channel_read OFFSET: 32 bits of socket 0's first channel, by the path that a driver takes.
channel_read() {
	if [[ $MACHINE == cascadelake ]]; then
		printf '0x%s\n' "$(od -An -tx4 -j $(($1)) -N 4 /sys/bus/pci/devices/0000:9a:0a.2/config | tr -d ' ')"
	else
		busybox devmem $((0xf0000a2800 + $1)) 32
	fi
}

test_counters_wrap_tear_and_match_masks() {
	only_on cascadelake icelake
	local all=0x400304 regular=13 counter0=0xa0 low lines
	[[ $MACHINE == cascadelake ]] || all=0x400f04 regular=9 counter0=8
	traffic_pause
	defer uncore reset
	uncore memory 0 0 control0 $all
	uncore memory 0 0 counter0 0xfffffff0
	uncore memory 0 0 control1 $all
	uncore memory 0 0 counter1 0xfffffffffff0
	uncore memory 0 0 control2 0x420104
	uncore memory 0 0 control3 $((all ^ 0x420000))
	low=$(channel_read $counter0)
	"${BURST[@]}"
	lines=$(lines_read)
	assert_equal $(($(channel_read $((counter0 + 4))) << 32 | low)) $((0x1fffffff0)) "a torn read"
	assert_equal $(($(uncore memory 0 0 counter0))) $((0xfffffff0 + lines)) "across 32 bits"
	assert_equal $(($(uncore memory 0 0 counter1))) $((lines - 16)) "across 48 bits"
	assert_near $(($(uncore memory 0 0 counter2))) $((lines * regular / 16)) 0.01 "one kind of read"
	assert_equal "$(uncore memory 0 0 counter3)" 0x0 "a counter that is not enabled"
}

test_full_a_channel_can_be_disturbed_or_dead() {
	only_on cascadelake icelake
	local control0=0xd8 before
	[[ $MACHINE == cascadelake ]] || control0=0x40
	unit_disturb memory 0 0
	assert_equal $(($(channel_read $control0))) $((0x400000)) "a rewritten control"
	assert_contains "$(uncore controls)" "memory 0 0 0x0 0x400000 0x400000 0x0"
	unit_kill memory 0 0 stuck
	before=$(uncore memory 0 0 counter0)
	((before)) || fail "the clock was not counted"
	assert_equal "$(uncore memory 0 0 counter0)" "$before" "a stuck counter"
	uncore memory 0 0 health all-ones
	assert_equal $(($(channel_read $control0))) $((0xffffffff)) "a dead channel's control"
}
