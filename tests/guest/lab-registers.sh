# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Linux's perf gets the known answers from what the lab has in MSRs outside the core PMU.
# machines: cascadelake icelake sapphirerapids zen2 zen4
# more-machines: graniterapids
# kernels: 6.12
# boot: --sockets 2 --threads 2

SOCKET_CPUS=(0 2)

module_load() {
	[[ ! -e /sys/module/${1//-/_} ]] || return 0
	modprobe "$1"
	defer rmmod "$1"
}

# count EVENT...: perf counts them while the traffic flows, and it flows at no other time. Sets
# counted[NAME,CPU], $flowed_ns, and $outer_ns, which covers all the time that the counters ran.
count() {
	local before after start end cpu value name
	knob_set traffic-paused 1
	knob_set uncore-headroom 1000
	read -r before _ start < <(msr moved 0 0)
	perf stat -a -A -x , -o counts "${@/#/-e}" -- \
		sh -c 'msr -c 0 knob traffic-paused 0; sleep 0.3; exec msr -c 0 knob traffic-paused 1'
	read -r after _ end < <(msr moved 0 0)
	flowed_ns=$(((after - before) * 64)) outer_ns=$((end - start)) # a byte a nanosecond
	declare -gA counted=()
	while IFS=, read -r cpu value _ name _; do
		[[ $cpu != CPU* ]] || counted[$name,${cpu#CPU}]=$value
	done <counts
	cat counts
}

# assert_lines NAME SOCKET MB_S: to within a few lines.
assert_lines() {
	local found=${counted[$1,${SOCKET_CPUS[$2]}]} wanted=$(($3 * flowed_ns / 64000))
	local slack=$((3 + $3 / 500))
	((found >= wanted - slack && found <= wanted + slack)) ||
		fail "$1 of socket $2: found $found, wanted $wanted"
}

# assert_ticks NAME SOCKET MHZ
assert_ticks() {
	assert_between "${counted[$1,${SOCKET_CPUS[$2]}]}" $(($3 * flowed_ns / 1000)) \
		$(($3 * outer_ns / 1000)) "$1 of socket $2"
}

# assert_watts NAME SOCKET WATTS: perf prints hundredths of a joule.
assert_watts() {
	assert_near "${counted[$1,${SOCKET_CPUS[$2]}]}" "$(($3 * flowed_ns))e-9" 0.5 "$1 of socket $2"
}

assert_amd_l3_and_energy() {
	local s
	for s in 0 1; do
		assert_lines lookups $s $((5500 + 3400 * s))
		assert_lines misses $s $(((5500 + 3400 * s) / 4))
		assert_watts package $s $((120 + 35 * s))
	done
}

AMD_L3_AND_ENERGY=("amd_l3/config=0xff04,name=lookups/" "amd_l3/config=0x104,name=misses/"
	"power/energy-pkg,name=package/")

test_perf_reads_zen2s_fabric_l3_and_energy() {
	only_on zen2
	local s channel events=()
	module_load rapl
	for channel in 0 3 7; do
		events+=("amd_df/event=$((0x07 + 0x40 * channel)),umask=0x38,name=channel$channel/")
	done
	count "${events[@]}" amd_df/event=0x807,umask=2,name=link1/ "${AMD_L3_AND_ENERGY[@]}"
	for s in 0 1; do
		for channel in 0 3 7; do
			assert_lines channel$channel $s $((1300 + 2140 * s + 130 * channel))
		done
		assert_lines link1 $s $((2 * (610 + 270 * s)))
	done
	assert_amd_l3_and_energy
}

test_perf_reads_zen4s_controllers_fabric_l3_and_energy() {
	only_on zen4
	needs_perf_uncore
	local s umcs=(/sys/bus/event_source/devices/amd_umc_*) events=()
	assert_equal ${#umcs[@]} 22 "active controllers"
	module_load rapl
	# Linux numbers the active ones, so its third is channel 3 and its eleventh channel 11.
	for s in 0 1; do
		events+=("amd_umc_$((11 * s + 2))/event=0xa,rdwrmask=1,name=reads$s/"
			"amd_umc_$((11 * s + 2))/event=0xa,rdwrmask=2,name=writes$s/"
			"amd_umc_$((11 * s + 10))/event=0xa,name=both$s/" "amd_umc_$((11 * s))/event=0,name=clock$s/")
	done
	for s in 0 1 2 3 11; do events+=("amd_df/event=$((0x1f + 0x40 * s)),umask=0x7fe,name=port$s/"); done
	count "${events[@]}" "${AMD_L3_AND_ENERGY[@]}"
	for s in 0 1; do
		assert_lines reads$s $s $((1300 + 1650 * s))
		assert_lines writes$s $s $((390 + 490 * s))
		assert_lines both$s $s $((2730 + 2140 * s))
		assert_ticks clock$s $s 2400
		assert_lines port2 $s 0
		assert_lines port11 $s $((2100 + 1650 * s))
	done
	assert_amd_l3_and_energy
}

test_a_memory_controller_saturates_and_the_fabric_wraps() {
	only_on zen4
	local register
	for register in 0xc0010800 0xc0010240; do
		defer msr -c 0 write $register 0
		msr -c 0 write $((register + 1)) $(((1 << 48) - 10))
	done
	msr -c 0 write 0xc0010800 0x8000000a
	msr -c 0 write 0xc0010240 0x740fe1f
	assert_equal "$(msr -c 1 read 0xc0010801)" 0x1ffffffffffff "the controller, from the other thread"
	assert_between $(($(msr -c 1 read 0xc0010241))) 1 $((1 << 40)) "the fabric"
	assert_equal "$(msr -c 2 read 0xc0010800)" 0x0 "the other socket's selector"
}

test_perf_reads_intels_caches_energy_and_residency() {
	only_on cascadelake
	local s before
	module_load intel-uncore
	module_load rapl
	module_load intel-cstate
	before=$(msr -c 2 read 0x3f9)
	count uncore_cha_0/event=0,name=clock/ uncore_cha_2/event=0x50,umask=0xc,name=writes/ \
		uncore_cha_2/event=0x36,umask=0x31,name=occupancy/ \
		uncore_cha_1/event=0x34,umask=3,filter_state=0xf1,name=lookups/ \
		uncore_cha_0/event=0x34,umask=3,name=stateless/ \
		power/energy-pkg,name=package/ power/energy-ram,name=dram/ \
		cstate_pkg/c6-residency,name=c6/ msr/aperf,name=aperf/ msr/mperf,name=mperf/
	for s in 0 1; do
		assert_ticks clock $s $((2000 + 100 * s))
		assert_lines writes $s $((2000 + 900 * s))
		assert_lines occupancy $s $((40 * (7400 + 3400 * s)))
		assert_lines lookups $s $((4700 + 2500 * s))
		assert_lines stateless $s 0
		assert_watts package $s $((120 + 35 * s))
		assert_watts dram $s $((18 + 7 * s))
	done
	assert_between "${counted[c6,2]}" 1 $(($(msr -c 2 read 0x3f9) - before)) "package C6"
	assert_near "${counted[aperf,2]}" $((2 * ${counted[mperf,2]})) 25 "APERF, beside twice MPERF"
}

test_perf_reads_the_later_servers_caches() {
	only_on icelake sapphirerapids graniterapids
	needs_perf_uncore
	local s
	module_load intel-uncore
	count uncore_cha_0/event=0x50,umask=0x3,name=reads/ uncore_cha_2/event=0x50,umask=0xc,name=writes/
	for s in 0 1; do
		assert_lines reads $s $((4000 + 2500 * s))
		assert_lines writes $s $((2000 + 900 * s))
	done
}

test_residencies_keep_their_shares() {
	only_on cascadelake
	local first package last
	first=$(msr -c 2 read 0x3fd) package=$(msr -c 2 read 0x3f9) last=$(msr -c 2 read 0x3fd)
	assert_between $((package * 31 / 21)) $((first)) $((last)) "package C6 at 21%, beside core C6 at 31%"
}

test_frequency_counters_follow_the_cycles() {
	only_on zen2
	local first aperf last
	first=$(msr -c 1 read 0xe7) aperf=$(msr -c 1 read 0xe8) last=$(msr -c 1 read 0xe7)
	assert_between $((aperf / 2)) $((first)) $((last)) "half of APERF, beside MPERF"
	grep -qw aperfmperf /proc/cpuinfo || fail "Linux sees no APERF and MPERF"
}

test_an_absent_uncore_register_faults_and_is_tallied() {
	only_on cascadelake zen2 zen4
	local register
	local -A absent=([cascadelake]="0xe30 0x2000 0xc0010240" [zen2]="0xc0010248 0xc0010800 0x619"
		[zen4]="0xc0010858 0xe00 0x3f9")
	# shellcheck disable=SC2317 # called by truth_during
	faults() { for register in ${absent[$MACHINE]}; do assert_status 1 msr -c 0 read "$register"; done; }
	truth_during uncore-reads faults
	assert_equal "$grown" 3 "uncore reads"
}

test_traffic_adds_up_across_changes_of_rate() {
	only_on zen2
	local reads writes reads_before writes_before
	defer msr traffic percent 100
	knob_set traffic-paused 1
	msr traffic all 0 0
	read -r reads_before writes_before _ < <(msr moved 1 4 5)
	msr knob traffic-paused 0
	msr traffic all 3000000000 1000000000
	msr traffic all 300 100
	msr traffic all 0 0
	read -r reads writes _ < <(msr moved 1 4 5)
	assert_between $((reads - reads_before - 3 * (writes - writes_before))) -8 8 "reads less thrice the writes"
	assert_between $((writes - writes_before)) $((1 << 32)) $((1 << 62)) "lines written"
	msr traffic 1 4 7 9
	assert_equal "$(msr traffic 1 4)" "7 9" "a channel's rates"
}
