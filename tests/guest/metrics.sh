# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake zen4
# kernels: 6.12
# boot: --sockets 2 --threads 2
# Every metric gives the model's known answer, through the driver.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/uncore-lib.sh
. "$TREE/tests/guest/uncore-lib.sh"

setup() { driver_load; }

# count ARGUMENT...: into the file "counts".
count() {
	assert_status 0 sep stat --backend driver -f csv -o counts "$@"
	cat counts
}

# assert_metrics [SOCKET]: each line of input is a metric and its value, to within 2%. The value may
# be followed by two events, for the ratio of their rates; "1" stands for a rate of one.
assert_metrics() {
	local wrong
	wrong=$(awk -v socket="${1:-}" '
		NR == FNR { if ($3 == socket) { value[$7] = $8; rate[$7] = $10 }; next }
		{
			rate[1] = 1
			wanted = NF > 2 ? $2 * rate[$3] / rate[$4] : $2
			if (!(value[$1] + 0 > 0.98 * wanted && value[$1] + 0 < 1.02 * wanted))
				print $1 " is \"" value[$1] "\", not " wanted
		}' FS=, counts FS=' ' -)
	assert_equal "$wrong" '' "the metrics${1:+ of socket $1}"
}

test_the_cores_metrics_have_the_models_ratios() {
	local cache=llc
	[[ $MACHINE != zen* ]] || cache=l2
	# Too many for the counters, so each ratio is right only if its inputs had the same turns.
	count -M ipc,cache,branch,frequency -- split 2000
	# There are two cycles for each reference cycle, and four CPUs' time stamp counters.
	assert_metrics <<-EOF
		ipc 0.5
		${cache}_miss_percent 12.5
		${cache}_mpki 1.953
		branch_miss_percent 3.125
		branch_mpki 3.906
		frequency_ghz 0.5e-9 msr/tsc/ 1
		busy_percent 100 msr/mperf/ msr/tsc/
	EOF
}

test_intels_uncore_metrics_have_the_set_rates() {
	only_on cascadelake
	local socket read written received sent
	count -b socket -M bandwidth,upi,power -d 2
	for socket in 0 1; do
		read -r read written < <(traffic_total memory $socket)
		read -r received sent < <(traffic_total link $socket)
		assert_metrics $socket <<-EOF
			memory_read_mb_s $read
			memory_write_mb_s $written
			memory_total_mb_s $((read + written))
			upi_received_mb_s $received
			upi_sent_mb_s $sent
			package_watts $((120 + 35 * socket))
			dram_watts $((18 + 7 * socket))
			package_c2_percent $((8 + socket))
			package_c6_percent $((20 + socket))
			core_c6_percent $((30 + socket))
		EOF
	done
}

test_amds_uncore_metrics_have_the_set_rates() {
	only_on zen4
	local socket read written
	count -b socket -M bandwidth,power -d 2
	for socket in 0 1; do
		# Channels 0 to 11, but for 2.
		read=$((11 * (1000 + 1650 * socket) + 100 * 64))
		written=$((11 * (300 + 490 * socket) + 30 * 64))
		assert_metrics $socket <<-EOF
			memory_read_mb_s $read
			memory_write_mb_s $written
			memory_total_mb_s $((read + written))
			package_watts $((120 + 35 * socket))
		EOF
	done
}

test_list_says_which_back_end_has_the_uncore() {
	run sep list --format csv memory_read_mb_s
	assert_matches "$output" 'memory_read_mb_s,metric,[^,]*,true,"?driver'
	run sep list --format csv c10-residency
	assert_lacks "$output" ,true, "a state that neither has"
}

test_a_filtered_name_from_an_event_file_counts() {
	only_on cascadelake
	echo 'GenuineIntel-6-55,v1,made.json,uncore' >mapfile.csv
	echo '[{ "EventName": "LOOKUPS", "Unit": "CHA", "EventCode": "0x34", "UMask": "0x03",
		"Filter": "config1=0x400000" }]' >made.json
	count --event-file . -b socket -e lookups,UNC_C_REQUESTS.READS -d 1
	# Slices 0 to 2 read 14,100 MB/s.
	local name
	for name in LOOKUPS UNC_C_REQUESTS.READS; do
		assert_near "$(awk -F, -v name=$name '$3 == 0 && $7 == name { print $10 }' counts)" \
			$((14100000000 / 64)) 2 "$name a second"
	done
}
