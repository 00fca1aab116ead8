# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2119,SC2154
# machines: zen2 zen4
# Containers, and files that change or go, as a member of the group sees them through the driver.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"

ONE=$(printf 'a1%.0s' {1..32})
TWO=$(printf 'b2%.0s' {1..32})

# A million instructions, or five rounds of split or misses, have ten samples.
COUNTED=(-e instructions:u -c 100003)

setup() { driver_load; }

# hierarchy MOUNT_OPTION...: mounts it until the test ends, with the cgroups $one and $two.
hierarchy() {
	one=$SCRATCH/cgroups/docker-$ONE.scope two=$SCRATCH/cgroups/$TWO
	mkdir cgroups
	mount "$@" none cgroups
	defer umount "$SCRATCH/cgroups"
	mkdir "$one" "$one/below" "$two"
	defer wait_until 60 rmdir "$one/below" "$one" "$two"
}

# The collector is held still, so that it finds only what the driver has kept for it.
session_hold() {
	session_begin "$@"
	kill -STOP "$collector"
}

session_resume_and_end() {
	kill -CONT "$collector"
	session_end
}

samples_of() { rows_sum samples "name ~ /^($1)\$/"; }

# places_of PROCESS: the container and inner pid of each with that name, in a report by process.
places_of() {
	objects function 'f["process"] == "'"$1"'" { print f["container"] ":" f["inner_pid"] }' | xargs
}

test_the_host_and_two_containers_keep_their_names_at_one_path() {
	local host all
	hierarchy -t cgroup2
	mkdir -m 700 private private/{lower,upper,work}
	mkdir app
	cp "$BUILD/workloads/split" app/program
	cp "$BUILD/workloads/misses" private/lower/program
	cp "$BUILD/workloads/remap" private/program
	session_hold -a -e instructions:u -c 200003
	app/program 250 &
	host=$!
	wait "$host"
	contain -g "$one" sh -c 'mount -t overlay -o "$0" none app && exec app/program 146' \
		lowerdir=private/lower,upperdir=private/upper,workdir=private/work
	contain -g "$two" -c -b private:app app/program 4
	rm -r app private
	session_resume_and_end

	local -A found=([host]=$(samples_of 'seventy|thirty') [one]=$(samples_of 'often|seldom')
		[two]=$(samples_of 'by_m.*|after_munmap'))
	all=$((found[host] + found[one] + found[two]))
	assert_near "$all" 480 5 "samples of the three"
	assert_between $((1000 * found[host] / all)) 491 551 "the host's thousandths"
	assert_between $((1000 * found[one] / all)) 282 342 "the first container's thousandths"
	assert_between $((1000 * found[two] / all)) 137 197 "the second container's thousandths"
	# Root's memfd is not the member's to read.
	assert_equal "$(samples_of from_memfd)" 0
	report --by process
	assert_equal "$(places_of program)" ":$host $ONE:1 $TWO:1"
	host_compares run.tb '--by container --format json' '--format json'
}

# One process is moved into the container during the session, and another passes through it.
filter_check() {
	mkfifo go
	contain -g "$two" -w mover sh -c ': >waiting; read -r _ <go; split 50; exec misses 100' &
	local job=$!
	wait_until 60 test -e waiting -a -s mover
	session_begin --container "${ONE:0:12}" "${COUNTED[@]}"
	echo "$(<mover)" >"$one/below/cgroup.procs"
	echo >go
	wait "$job"
	library 20
	contain -g "$one" -g "$two" library 20
	session_end
	assert_near "$(samples_of 'often|seldom')" 205 10
	assert_equal "$(samples_of rand_r)" 0 "samples from outside"
	report --by process
	assert_equal "$(places_of split) $(places_of misses)" "$ONE:2 $ONE:1"
	sep info run.tb --format json >run.json
	assert_between "$(objects cpu '{ sum += f["filtered"] } END { print sum }')" 60 100000 filtered
}

test_one_container_is_chosen_in_version_2() {
	only_on zen4
	hierarchy -t cgroup2
	filter_check
}

test_one_container_is_chosen_in_version_1() {
	only_on zen2
	local controller=freezer
	grep -q ^freezer /proc/cgroups || controller=pids
	hierarchy -t cgroup -o $controller
	filter_check
	mkdir named
	mount -t cgroup -o none,name=sep-driver none named
	defer umount "$SCRATCH/named"
	assert_status 1 as_member sep record --cgroup named -- touch ran
	assert_contains "$output" "without a controller"
	[[ ! -e ran ]]
}

test_the_collector_works_from_inside_a_container() {
	only_on zen4
	hierarchy -t cgroup2
	mkfifo -m 666 go end
	contain -g "$one" -c -p /proc -t /tmp -t /sys/fs "${AS_MEMBER[@]}" bash -c '
		{ read -r _ <go; split 100; echo >end; } &
		sep record -q -o chosen.tb -p $! "$@" -- sh -c "misses 50; echo >go; read -r _ <end"
		sep record -q -o run.tb "$@" -- misses 50' bash "${COUNTED[@]}"
	report
	assert_near "$(samples_of 'often|seldom')" 102 10
	mv chosen.tb run.tb
	report --by process
	assert_near "$(rows_sum samples 'f["process"] == "split"')" 200 10
	assert_equal "$(places_of misses)" '' "another process"
	assert_matches "$(places_of split)" "^$ONE:[0-9]{1,2}\$"
	assert_between "$(rows_sum pid 'f["process"] == "split"')" 100 4194304 "the host's pid"
}

test_code_that_takes_turns_at_one_address_keeps_its_names() {
	local function
	record "${COUNTED[@]}" -- remap 10
	assert_lacks "$(sep info run.tb)" "mappings were lost"
	for function in by_mmap after_munmap by_mremap by_mprotect from_memfd; do
		assert_between "$(samples_of "$function")" 88 112 "$function"
	done
}

# in_place SOURCE: the same file, size and modification time, with other content.
in_place() {
	cat "$BUILD/workloads/$1" >program
	truncate -s 1M program
	touch -d @1000 program
	chmod 755 program
}

# A copy of split is run and then has something happen to it, before the collector reads any.
test_files_that_change_or_go_never_lend_their_names() {
	local name pid
	mkdir lower upper work merged
	for name in deleted renamed replaced copied; do cp "$BUILD/workloads/split" "lower/$name"; done
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
	cp "$BUILD/workloads/split" first
	cp "$BUILD/workloads/misses" second
	in_place split
	session_hold -a "${COUNTED[@]}"
	for name in merged/* ./program; do "$name" 25; done
	rm merged/deleted
	mv merged/renamed merged/other
	cp second merged/new && mv merged/new merged/replaced
	cp second merged/copied
	in_place misses
	for name in merged/replaced merged/copied ./program; do "$name" 25; done
	./first 25 &
	pid=$!
	wait "$pid"
	echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
	./second 25
	kill -CONT "$collector"
	wait_until 60 umount merged
	session_end

	for name in deleted renamed replaced first; do
		assert_between "$(rows_sum samples "module == \"$name\" && name ~ /^(seventy|thirty)/")" \
			41 59 "the old names of $name"
	done
	for name in replaced copied program second; do
		assert_between "$(rows_sum samples "module == \"$name\" && name ~ /^(often|seldom)/")" \
			42 60 "the new names of $name"
	done
	for name in copied program; do
		assert_between "$(rows_sum samples "module == \"$name\" && f[\"why_unnamed\"] ~ /changed/")" \
			41 59 "samples of the overwritten $name"
	done
}

test_a_bpf_program_never_has_the_name_of_the_next_at_its_address() {
	session_hold -a -e instructions:k -c $((100003 * PATIENCE))
	filters $((20 * PATIENCE)) >finished &
	wait_until 60 test -s finished
	session_resume_and_end
	# The lab interrupts between blocks, and the last of the program's four ends in its caller.
	assert_between "$(rows_sum samples 'module == "[bpf]" && name ~ /^bpf_prog_.*_second$/')" 105 200
	assert_equal "$(samples_of 'bpf_prog_.*_first')" 0
}

# The lab's probe is loaded twice, most likely at one address, and only the second is there to ask.
test_a_module_that_has_gone_never_has_the_names_of_the_next() {
	only_on zen2
	session_hold -a -e instructions:k -c 200003
	insmod "$BUILD/probe/$KERNEL.ko"
	defer rmmod lab_probe
	echo "spin 20000000" >/sys/module/lab_probe/parameters/run
	rmmod lab_probe
	insmod "$BUILD/probe/$KERNEL.ko"
	echo "spin 10000000" >/sys/module/lab_probe/parameters/run
	session_resume_and_end
	assert_between "$(rows_sum samples 'module == "[lab_probe]" && named')" 40 62
}

test_the_vdso_of_a_32_bit_process_is_named() {
	only_on zen4
	# With any skid, nearly every interrupt would arrive within the system call.
	knob_set skid 0
	record -e instructions:u -c 5003 -- vdso-32
	assert_named __kernel_vsyscall '[vdso]'
}

# assert_served REQUEST ANSWER
assert_served() {
	local answer
	echo "$1" >&"${reader[1]}"
	read -r answer <&"${reader[0]}"
	assert_equal "$answer" "$2" "$1"
}

# mapper FILE [CONTAIN_OPTION...]: sets $pid to a process, in a container, that has mapped the file.
mapper() {
	rm -f pid mapped
	contain -w pid "${@:2}" maps-code "$1" >mapped &
	wait_until 60 test -s pid -a -s mapped
	pid=$(<pid)
}

test_only_a_process_s_own_jit_files_are_served() {
	only_on zen2
	local pid map=private/tmp/perf-1.map
	mkdir -p -m 700 private
	mkdir private/tmp
	echo dump >private/jit-1.dump
	echo other >private/other
	coproc reader { as_member jit-read; }
	read -r _ <&"${reader[0]}"

	mapper private/other -b private/tmp:/tmp
	assert_served "dump $pid" EINVAL
	assert_served "map $pid" ENOENT
	mkfifo "$map" && assert_served "map $pid" EINVAL
	ln -sf "$SCRATCH/private/other" "$map" && assert_served "map $pid" EINVAL
	ln -f private/other "$map" && assert_served "map $pid" EINVAL
	rm "$map" && echo names >"$map" && assert_served "map $pid" names
	chmod 600 "$map" && assert_served "map $pid" EACCES
	chmod 644 "$map" && chown outsider "$map" && assert_served "map $pid" EPERM
	chown root "$map"

	mapper private/jit-1.dump
	assert_served "dump $pid" dump
	chmod 600 private/jit-1.dump && assert_served "dump $pid" EACCES

	# In a root whose /tmp is a link, to a folder that the host has too. The process has ended.
	mkdir -p "root$SCRATCH/private/tmp" root/{usr,bin}
	cp -P /lib /lib64 root/
	cp "$BUILD/workloads/maps-code" root/bin/
	ln -s "/../../..$SCRATCH/private/tmp" root/tmp
	echo inside >"root$SCRATCH/$map"
	contain -w pid -b /usr:root/usr -r root /bin/maps-code
	assert_served "map $(<pid)" inside
	contain -w pid true
	assert_served "map $(<pid)" ESRCH
}

test_full_the_way_to_a_perf_map_follows_fork_and_exec_and_has_a_limit() {
	only_on zen2
	coproc reader { as_member jit-read; }
	read -r _ <&"${reader[0]}"
	assert_served "map $(maps-code -f)" ENOENT
	contain -w pid maps-code -e
	assert_served "map $(<pid)" ESRCH
	for _ in {1..127}; do maps-code -f; done >/dev/null
	assert_served "map $(maps-code -f)" ENOBUFS
}

test_full_a_stalled_file_system_holds_up_neither_jit_files_nor_kill_9() {
	only_on zen2
	local server stuck backend
	modprobe fuse
	mkdir stalled
	stall serve >served &
	server=$!
	defer umount -lc "$SCRATCH/stalled"
	wait_until 60 grep -q mounted served

	for backend in driver perf; do
		sep record -q --force -o jit.tb --backend "$backend" "${GENTLY[@]}" -- \
			unshare -m sh -c 'mount -c --bind "$PWD/stalled" /tmp && exec jit load:0: run:0:1000'
		assert_contains "$(sep report jit.tb 2>&1)" FUSE "$backend"
	done

	assert_lacks "$(<served)" taken
	taskset -c 0 stall sample &
	stuck=$!
	wait_until 60 grep -q taken served
	assert_equal "$(</proc/sys/kernel/nmi_watchdog)" 0 "kernel.nmi_watchdog"
	kill -KILL "$stuck"
	wait_until 60 grep -qx 1 /proc/sys/kernel/nmi_watchdog
	record -a --backend driver -- true
	assert_contains "$(<"/proc/$stuck/status")" "disk sleep"
	kill "$server"
	wait "$stuck" || true
}
