# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: cascadelake
# more-machines: zen4
# kernels: 6.1
# boot: --exact
# Stacks of every kind of task, and who may have copies of them. In the host's time, a slow host
# would have the walks throttled.

# shellcheck source=tests/guest/stacks-lib.sh
. "$TREE/tests/guest/stacks-lib.sh"

setup() { driver_load; }

ONE_FRAME='[^;]+'

assert_signals_and_children() {
	assert_stacks ";main;trapped;$ONE_FRAME;handler;leaf\$" 85 115
	assert_stacks ';main;forked;leaf$' 85 115
}

test_a_walk_passes_signals_and_forks_and_says_where_it_gives_up() {
	folded as_member "${RECORD[@]}" "${BY_WORK[@]}" -g -- frames signal own-stack child
	assert_signals_and_children
	assert_stacks ";main;switched;trapped;$ONE_FRAME;handler;leaf\$" 85 115

	folded as_member "${RECORD[@]}" -e instructions:u -c 2000000 -g -- frames deep
	assert_stacks '^\[cut: too-deep\];(recurse;)+leaf$' 5
}

test_a_32_bit_program_has_callers_through_both_kinds_of_signal_frame() {
	folded as_member "${RECORD[@]}" "${BY_WORK[@]}" -g -- frames-32
	assert_stacks '_start;outer;leaf$' 85 115
	assert_stacks "_start;trapped;$ONE_FRAME;plain_handler;leaf\$" 85 115
	assert_stacks "_start;trapped;$ONE_FRAME;detailed_handler;leaf\$" 85 115
}

test_copies_of_ones_own_stacks_are_unwound() {
	folded as_member "${RECORD[@]}" "${BY_WORK[@]}" --stacks dwarf -- frames signal child
	assert_signals_and_children
	assert_stacks '^_start;.*;leaf$' 170
	host_compares run.tb '--format folded' '--tree --format json'
}

as_other=("${AS_OUTSIDER[@]}")

# record_outsider COMMAND...: the command starts a recording, during which $as_other works.
record_outsider() {
	local outsider
	rm -f go ended run.tb
	mkfifo -m 666 go ended
	"${as_other[@]}" sh -c 'read -r _ <go; frames chain calls; echo >ended' &
	outsider=$!
	folded "$@" -a -e instructions -c 500000 -- sh -c 'echo >go; read -r _ <ended'
	wait "$outsider"
}

test_another_users_stack_is_copied_only_with_the_right_to() {
	local parameter=/sys/module/sep/parameters/copy_any_stack
	assert_equal "$(<"$parameter")" N "the default"
	record_outsider as_member "${RECORD[@]}" --stacks dwarf
	assert_stacks '^\[cut: denied\];leaf$' 25
	assert_stacks '^\[cut: denied\];.*;vfs_read;read_zero' 5
	assert_stacks 'inner;leaf' 0 0

	defer sh -c "echo 0 >$parameter"
	echo 1 >"$parameter"
	record_outsider as_member "${RECORD[@]}" --stacks dwarf
	assert_stacks '^_start;.*;main;outer;inner;leaf$' 25
	assert_stacks '^_start;.*;main;reader;.*;vfs_read;read_zero' 5
}

test_full_the_capability_gives_copies_and_frame_pointers_need_none() {
	record_outsider setpriv --reuid=61001 --regid=61001 --groups=61000 --inh-caps=+perfmon \
		--ambient-caps=+perfmon -- "${RECORD[@]}" --stacks dwarf
	assert_stacks '^_start;.*;main;outer;inner;leaf$' 25
	record_outsider as_member "${RECORD[@]}" -g
	assert_stacks ';main;outer;inner;leaf$' 25
}

test_full_another_group_or_a_further_capability_denies_a_copy() {
	local rights
	for rights in --regid=61002 '--regid=61001 --inh-caps=+chown --ambient-caps=+chown'; do
		read -ra as_other <<<"setpriv --reuid=61001 --clear-groups $rights --"
		record_outsider as_member "${RECORD[@]}" --stacks dwarf
		assert_stacks '^\[cut: denied\];leaf$' 25
	done
	as_other=("${AS_MEMBER[@]}")
	record_outsider as_member "${RECORD[@]}" --stacks dwarf
	assert_stacks ';main;outer;inner;leaf$' 25
}

# The credentials are the same on both sides: only the pid namespace tells them apart.
test_a_container_has_copies_of_its_own_stacks_only() {
	as_other=("${AS_MEMBER[@]}")
	record_outsider contain -p /proc "${AS_MEMBER[@]}" "${RECORD[@]}" --stacks dwarf
	assert_stacks '^\[cut: denied\];.*;vfs_read;read_zero' 5
	assert_stacks 'inner;leaf' 0 0
	folded contain -p /proc "${AS_MEMBER[@]}" "${RECORD[@]}" "${BY_WORK[@]}" --stacks dwarf -- \
		frames chain
	assert_stacks '^_start;.*;main;outer;inner;leaf$' 50
}

# The probe puts the address of a trampoline where inner() would return to outer().
test_full_a_return_probe_cuts_the_stack() {
	local how program=$BUILD/workloads/frames offset
	offset=$(objdump -dF --disassemble=inner "$program" |
		sed -nE 's/.* <inner> \(File Offset: (0x[0-9a-f]+)\):$/\1/p')
	mkdir tracing
	mount -t tracefs none tracing
	defer umount "$SCRATCH/tracing"
	echo "r:sep/inner $program:$offset" >>tracing/uprobe_events
	defer sh -c "cd $SCRATCH/tracing; echo 0 >events/sep/enable; echo -:sep/inner >>uprobe_events"
	echo 1 >tracing/events/sep/enable
	for how in fp dwarf; do
		folded "${RECORD[@]}" "${BY_WORK[@]}" --stacks "$how" -- frames chain
		assert_stacks '^\[cut: broken\];inner;leaf$' 50
		assert_stacks '^[^[].*leaf$' 0 0
	done
}

test_a_ring_too_small_for_a_stack_is_refused() {
	assert_status 1 as_member "${RECORD[@]}" --stacks dwarf --ring-size 16K -- true
	assert_contains "$output" "--ring-size 64K or more"
}

# Each walk is many times the work between two samples.
test_full_the_cost_of_walks_throttles_a_cpu() {
	record -e instructions:u -c 20000 -g -- frames deep deep deep deep deep
	assert_between "$(field throttles)" 1 1000000 throttles
	sep info run.tb --format json >run.json
	# A fixed rest would be 10 ms, and the debt that causes a throttle is more.
	assert_equal "$(objects cpu '{ ns += f["throttled_ns"]; n += f["throttles"] }
		END { print (n > 0 && ns > n * 10000000) }')" 1 "whether the rests follow the debt"
}

# Interrupts land in the entry code, in context switches, in execs and exits and in the idle task.
test_full_stacks_are_taken_anywhere_in_the_kernel() {
	local how period=20000 naps=50
	# The debug kernel's NMIs alone would leave the CPU no time to idle. Fewer samples need more naps.
	[[ $KERNEL != debug ]] || period=400000 naps=1000
	for how in fp dwarf; do
		folded "${RECORD[@]}" -a -e instructions:k -c $period --ring-size 64M --stacks "$how" -- \
			sh -c "for _ in 1 2 3 4 5; do trickle $naps; frames; done"
		assert_stacks '(^|;)do_exit;' 1
		assert_stacks ';load_elf_binary;' 1
		assert_stacks ';do_idle;' 1
		assert_stacks '(^|;)main;.*;(do_idle|kthread|load_elf_binary);' 0 0
	done
}
