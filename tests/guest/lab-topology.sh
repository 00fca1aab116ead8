# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Threads, sockets and the clock.
# machines: cascadelake zen4
# kernels: 6.12
# boot: --sockets 2 --threads 2

test_linux_sees_threads_and_sockets() {
	local topology found=''
	for topology in /sys/devices/system/cpu/cpu[0-9]/topology; do
		found+="$(<"$topology/physical_package_id"):$(<"$topology/thread_siblings_list") "
	done
	assert_equal "$found" "0:0-1 0:0-1 1:2-3 1:2-3 " "each CPU's socket and siblings"
}

test_any_thread_counts_the_sibling_too() {
	only_on cascadelake
	local own sibling stranger
	perf stat -x , -o counts -A -C 0,2 -e cpu/event=0xc0/u,cpu/event=0xc0,any=1/u \
		taskset -c 1 split 2000
	read -r own _ sibling stranger < <(awk -F , '/^CPU/ { printf "%s ", $2 } END { print "" }' counts)
	assert_near $((sibling - own)) 400040000 2 "what CPU 0 saw of CPU 1"
	assert_between "$stranger" 0 20000000 "what CPU 2 saw"
}

# The battery clock is the host's, in whole seconds. The guest's was set by it while booting.
test_the_guests_clock_keeps_the_hosts_time() {
	local rtc=/sys/class/rtc/rtc0/since_epoch before now
	before=$(<$rtc) now=$EPOCHSECONDS
	assert_between "$now" $((before - 4)) $(($(<$rtc) + 4)) seconds
}
