# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Threads and sockets.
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
