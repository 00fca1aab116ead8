# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2034
# What the tests of the driver's uncore share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

setup() { driver_load; }

# Two memory events as `count` takes them: reads and writes, but on Zen 2 two channels.
case $MACHINE in
cascadelake) MEMORY=(imc:0x0304 imc:0x0c04) ;;
icelake) MEMORY=(imc:0x0f04 imc:0x3004) ;;
sapphirerapids) MEMORY=(imc:0xcf05 imc:0xf005) ;;
graniterapids) MEMORY=(imc:0xcf05 imc:0xf006) ;;
zen2) MEMORY=(df:0x3807 df:0x3847) ;;
zen4) MEMORY=(umc:0x10a umc:0x20a) ;;
*) MEMORY=(client-imc:0 client-imc:1) ;;
esac

# The first of the registers of Zen 4's first channel. Each selector is followed by its counter.
UMC=0xc0010800

# channels_set: prints each live channel as SOCKET CHANNEL READ WRITE, in MB/s.
channels_set() {
	local socket channel channels=(0 1 2 3 4 5 6 7)
	if [[ $MACHINE != zen* ]]; then
		uncore rates | sed -n 's/^memory //p'
		return
	fi
	[[ $MACHINE == zen2 ]] || channels=(0 1 3 4 5 6 7 8 9 10 11)
	for socket in 0 1; do
		for channel in "${channels[@]}"; do
			echo "$socket $channel $((1000 + 1650 * socket + 100 * channel))" \
				"$((300 + 490 * socket + 30 * channel))"
		done
	done
}

# registers_print: the memory channels' controls; on AMD, those of socket 0's first unit.
registers_print() {
	local offset first=$UMC
	if [[ $MACHINE != zen* ]]; then
		uncore controls
		return
	fi
	[[ $MACHINE == zen4 ]] || first=0xc0010240
	for offset in 0 4 6; do msr -c 0 read $((first + offset)); done
}

# held_begin COMMAND...: runs it as a member in the background, until held_end. It gets a command
# to measure, and writes run.json. Sets $collector.
held_begin() {
	rm -f began gate
	mkfifo -m 666 gate
	"${AS_MEMBER[@]}" "$@" -- sh -c ': >began; read -r _ <gate' >run.json &
	collector=$!
	wait_until 30 test -e began
}

held_end() {
	echo >gate
	wait "$collector"
}

bandwidth_begin() { held_begin sep bandwidth --backend driver --format json "$@"; }
bandwidth() { as_member sep bandwidth --backend driver --format json "$@" >run.json; }

left_out() { objects reason '{ print f["reason"], f["socket"], f["channel"] }' | paste -sd ,; }

# channel_field SOCKET CHANNEL NAME
channel_field() {
	objects channel "f[\"socket\"] == $1 && f[\"channel\"] == $2 { print f[\"$3\"] }"
}

# assert_traffic: the machine, each socket and each channel of run.json have the set rates, and
# there are no other channels. Zen 2 has only a multiplexed total.
assert_traffic() {
	local percent=1 whole=0 figures='f["total_mb_s"], f["read_mb_s"], f["write_mb_s"]'
	[[ $MACHINE != zen2 ]] || percent=3 whole=1
	channels_set >wanted
	{
		echo "all all $(field total_mb_s read_mb_s write_mb_s | sed 's/ null//g')"
		objects socket '{ print f["socket"], "all", '"$figures"' }'
		objects channel '{ print f["socket"], f["channel"], '"$figures"' }'
	} >found
	awk -v percent=$percent -v whole=$whole '
		function add(part) { read[part] += $3; written[part] += $4 }
		function check(value, wanted,  off) {
			off = wanted ? 100 * (value - wanted) / wanted : 100
			if (off < 0) off = -off
			if (off > worst) worst = off
			if (off > percent) { print $1, $2 ": " value " MB/s, not " wanted; wrong++ }
		}
		NR == FNR { add($1 " " $2); add($1 " all"); add("all all"); next }
		{
			part = $1 " " $2
			seen[part]
			check($3, read[part] + written[part])
			if (whole) wrong += NF != 3
			else { check($4, read[part]); check($5, written[part]) }
		}
		END {
			for (part in read) if (!(part in seen)) { print part ": missing"; wrong++ }
			printf "%d parts, at worst %.4f%% off\n", FNR, worst
			exit wrong > 0
		}' wanted found || fail "the bandwidth is not the set traffic"
}

assert_undisturbed() { assert_equal "$(field disturbed_intervals)" 0 "disturbed intervals"; }

# assert_no_spike: no interval has more than the set total.
assert_no_spike() {
	assert_between "$(objects time_ns '$0 !~ /"total_mb_s": null/ && f["duration_ns"] + 0 > 5e7 {
		if (f["total_mb_s"] + 0 > most) most = f["total_mb_s"] + 0 } END { print most }')" 1 \
		"$(awk '{ sum += $3 + $4 } END { print sum * 1.03 }' wanted)" "the highest interval"
}

# assert_rates FILE 'EVENT=RATE'...: each reading of each event in the output of `count` is ready,
# undisturbed, and within 1% of that many a second. RATE is in awk, of socket s and unit u.
assert_rates() {
	local pair program=''
	for pair in "${@:2}"; do
		program+="\$1 == ${pair%%=*} { seen[\$1]; check(${pair#*=}) }"$'\n'
	done
	awk -v events=$(($# - 1)) '
		function check(wanted,  found) {
			found = $7 ? $5 / $7 * 1e9 : 0
			if ($4 == "ready" && !$8 && (found - wanted) ^ 2 <= (wanted / 100) ^ 2) return
			printf "%s: %.0f a second, not %.0f\n", $0, found, wanted
			wrong++
		}
		{ s = $2; u = $3; line = 1e6 / 64 }
		'"$program"'
		END { for (event in seen) events--; exit wrong || events }' "$1" ||
		fail "wrong or missing rates"
}

# perf_events: prints Linux's names for $MEMORY on each channel, named EVENT_CHANNEL.
perf_events() {
	local event code socket channel pmu rank=0
	while read -r socket channel _; do
		for event in 0 1; do
			code=${MEMORY[event]#*:}
			case $MACHINE in
			zen4) pmu=amd_umc_$rank ;;
			zen2) pmu=amd_df ;;
			skylake) pmu=uncore_imc code=$((code + 1)) ;;
			raptorlake) pmu=uncore_imc_free_running_$channel code=$((0x20ff + code * 0x1000)) ;;
			*) pmu=uncore_imc_$channel ;;
			esac
			[[ $MACHINE == zen4 || $socket == 0 ]] || continue
			[[ $MACHINE != zen2 || $channel == 0 ]] || continue
			echo "$pmu/config=$code,name=m_${event}_$channel/"
		done
		rank=$((rank + 1))
	done < <(channels_set)
}

# assert_perf_agrees: perf and the driver count one burst side by side, on the same units.
# The burst is long enough for the slowest sub-channel, at 1.76 million lines a second, to pass 1e6.
assert_perf_agrees() {
	needs_perf_uncore
	if [[ $MACHINE != zen* && ! -e /sys/module/intel_uncore ]]; then
		modprobe intel_uncore
		defer rmmod intel_uncore
	fi
	knob_set traffic-paused 1
	perf stat -x , -o perf.counts -a -A -e "$(perf_events | paste -sd ,)" -- \
		count "${MEMORY[@]}" -- \
		sh -ec 'msr knob traffic-paused 0; sleep 0.8; msr knob traffic-paused 1' >counts
	awk '
		NR == FNR { ours[$2, "m_" $1 "_" $3] = $5; wrong += $8; next }
		split($0, field, ",") > 4 && field[2] + 0 {
			found = ours[int(substr(field[1], 4) / 2), field[4]]
			if (found != field[2] || found < 1e6) { print $0 ": the driver has " found; wrong++ }
			checked++
		}
		END { print checked " counts compared"; exit wrong || checked < (NR - FNR) * 3 / 4 }
	' counts perf.counts || fail "perf and the driver differ"
}

# assert_wraps_while_stopped SECONDS: the collector is stopped for that long, from before the
# counters wrap.
assert_wraps_while_stopped() {
	local moved
	knob_set traffic-paused 1
	knob_set uncore-headroom 1000000
	held_begin count -s "${MEMORY[@]}"
	kill -STOP "$collector"
	channels_moved >before
	msr knob traffic-paused 0
	sleep "$1"
	msr knob traffic-paused 1
	channels_moved >after
	kill -CONT "$collector"
	held_end
	moved=$(($(<after) - $(<before)))
	assert_equal "$(awk '{ lines += $2; bad += $6 } END { printf "%.0f %d", lines, bad }' run.json)" \
		"$moved 0" "lines and disturbances"
	msr knob traffic-paused 0
}

# channels_moved: the lines that all channels have read and written.
channels_moved() {
	if [[ $MACHINE == zen4 ]]; then
		{ msr moved 0 0 1 {3..11} && msr moved 1 0 1 {3..11}; } |
			awk '{ sum += $1 + $2 } END { printf "%.0f\n", sum }'
	else
		uncore moved | awk '$1 == "memory" { sum += $4 + $5 } END { printf "%.0f\n", sum }'
	fi
}
