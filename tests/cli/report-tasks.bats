# SPDX-License-Identifier: MIT
# sep report on containers, JIT code, named tasks and filters, on traces whose content is known.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

ONE=abc1$(printf '0%.0s' {1..60})
TWO=abc2$(printf '0%.0s' {1..60})
ANONYMOUS=('module|2|6' 'mapping|2')

# In this order: 10 samples on the host, 20 and 30 in one container, and 40 in another.
machine() {
	STACKS=1 trace 'module|2|1|/lib/libc.so|B' 'symbol|1|0|16|main' 'symbol|2|0|16|copy' \
		'stack|0|0' 'place|7|7|/user' 'samples|10|1|1' \
		'thread|20|20|2|web|web' "place|1|1|/pods/$ONE|$ONE" 'samples|20|1|1' 'cpu|1' \
		'thread|20|21|2|io,1|web' "place|1|2|/pods/$ONE|$ONE" 'mapping|2' 'stack|0|0|1:2' \
		'samples|30|1|1' 'thread|30|30|3|db|db' "place|1|1|/pods/$TWO|$TWO" 'samples|40|1|1' \
		"$@" end
}

@test "containers and cgroups have rows, and an unknown place is not the host" {
	machine 'thread|9|9|4|x|x' 'place|0|0' 'samples|1|1|1'
	json --by container
	expect_json "[.rows[] | .container, .samples] == [\"$ONE\", 50, \"$TWO\", 40, \"[host]\", 10, \"[unknown]\", 1]"
	json --by cgroup
	expect_json "[.rows[].cgroup] == [\"/pods/$ONE\", \"/pods/$TWO\", \"/user\", \"[unknown]\"]"
	run -0 "$SEP" report --by container
	expect_output 'abc100000000  web' 'abc200000000  db'
}

@test "processes and threads have their inner ids" {
	machine
	json --by thread
	expect_json '[.rows[] | [.tid, .inner_pid, .inner_tid]] == [[30, 1, 1], [21, 1, 2], [20, 1, 1], [7, 7, 7]]'
	run -0 "$SEP" report --by process
	expect_output 'Inner PID' '20          1  abc100000000  web'
}

@test "each filter keeps its samples, and shares are of those" {
	local case
	machine
	for case in '-p 20=50' '--process db,7=50' '--pid 7 --pid 30=50' '-t 21=30' '--thread io,1=30' \
		'--cpu 1-3=70' '--container abc1=50' "--container docker://$TWO=40" '--container host=10' \
		'--cgroup /pods/=90' '--module libc.so=70' '--module /bin/app=30' '--time 11ms-31ms=20' \
		'--time 0.061-=40' '--time -0.011 --time 91ms..=20' '-p web -C 1 --time -41ms=10'; do
		# shellcheck disable=SC2086 # several words
		json ${case%=*}
		expect_json "[.samples, .selected[0].samples, ([.rows[].samples] | add), ([.rows[].percent] | add)] ==
			[100, ${case##*=}, ${case##*=}, 100]"
	done
}

@test "a filter holds in every view, also from a pipe, and every format tells of it" {
	local told='Filtered by --process web --cpu 1: 30 of 100 samples (30.0%)'
	machine
	run -0 "$SEP" report -p web -C 1 --tree - < <(cat sep.tb)
	expect_output "$told" '100.0%  100.0%       30'
	folded -p web -C 1
	expect_lines 'main;copy 30'
	expect_stderr "$told"
	json -p web,none --callees main
	expect_json '[.rows[] | .function, .total_percent] == ["copy", 60, "[self]", 40]'
	expect_json '[.filters[] | .kind, .value] == ["process", "web", "process", "none"]'
	expect_output 'No sample matches --process none.'
	TMPDIR=$PWD/none run -0 "$SEP" report - < <(cat sep.tb)
}

@test "a filter that matches nothing says what there is" {
	local case
	machine
	for case in '-p 99=20 (web), 30 (db), 7 (app)' '-t x=21 (io,1)' '-C 5=are: 1, 0.' \
		"--container fff=$TWO, [host]" '--cgroup /pod=/user' '--module libc=libc.so, app' \
		'--time 5-6=last sample is at 100 ms' '--container abc=several containers' \
		'-p db -C 0=--process db matches 40, and --cpu 0 matches 30' '--time 3-2=does not end' \
		'--time 3=FROM-TO' '--time x-2=FROM-TO' '-p ,=needs a value' '-p 7 --bandwidth=whole machine'; do
		# shellcheck disable=SC2086 # several words
		run -2 "$SEP" report ${case%%=*}
		expect_output "${case#*=}"
	done
}

@test "JIT code at a reused address is split by time, in samples and in callers" {
	STACKS=1 trace "${ANONYMOUS[@]}" 'stack|0|0|2:0x208' 'samples|20|0x108|1' \
		'thread|8|8|2|b|b' 'samples|1|0x108|1' flush \
		"jit|1|0x100|16|$(at 3)|?|old" "jit|1|0x104|64|$(at 6)|$(at 16)|new" \
		"jit|1|0x200|16|0|?|first" "jit|1|0x200|16|$(at 10)|?|second" end
	folded - < <(cat sep.tb)
	expect_lines '[anonymous]+0x208;[anonymous]+0x108 1' 'first;[anonymous]+0x108 2' 'first;new 4' \
		'first;old 3' 'second;new 6' 'second;old 5'
	json --module jit
	expect_json '[.rows[:2][] | .function, .module, .pid, .samples] == ["new", "[jit]", 7, 10, "old", "[jit]", 7, 8]'
}

@test "JIT code with two names has none, and one name twice is one row" {
	trace "${ANONYMOUS[@]}" 'jit|1|0x100|16|0|?|a' 'jit|1|0x108|16|0|?|b' 'jit|1|0x100|16|0|?|a' \
		'jit|1|0x300|16|0|?|a' 'jit|1|0x400|16|0|?|stale' 'jit|1|0x400|16|1|?|' \
		'jit|1|0|0x20|0|?|not in a file' 'samples|5|0x101|1' 'samples|4|0x301|1' \
		'samples|4|0x109|1' 'samples|3|0x111|1' 'samples|2|0x401|1' 'mapping|1' 'samples|1|1|1' end
	json
	expect_json '[.rows[] | .function, .samples] ==
		["a", 9, "[jit]+0x109", 4, "b", 3, "[jit]+0x401", 2, "app+0x1", 1]'
	expect_output '6 samples in [jit] have no function name: the runtime gave the address several'
}

@test "a sample belongs to the innermost task of its own thread" {
	trace 'samples|20|1|1' "task|7|7|$(at 5)|$(at 8)|inner" "task|7|7|$(at 9)|$(at 10)|inner" \
		"task|7|7|$(at 3)|$(at 16)|outer" "task|7|8|0|$(at 99)|elsewhere" end
	json --by task
	expect_json '[.rows[] | .task, .samples] == ["outer", 9, null, 7, "inner", 4]'
}

@test "pauses count once, and are no CPU and no loss" {
	local all='gap|6|0xffffffff'
	trace 'samples|20|1|1' "$all|$(at 2)|$(at 6)|0" "$all|$(at 4)|$(at 8)|0" "$all|$(at 17)|?|0" \
		'totals|0|20|20|0|0|0|0' end
	run -0 "$SEP" info -f json
	expect_json '[.paused_ns, .lost, [.cpus[].cpu]] == [9e6, 0, [0]]'
	run -0 "$SEP" report
	expect_output 'paused on request for 9.00 ms' 'none lost'
}

@test "files of one path and build ID keep their own names" {
	trace 'module|2|1|/bin/app|A' 'symbol|1|0|8|alpha' 'symbol|2|0|8|bravo' 'samples|2|1|1' \
		'mapping|2' 'samples|1|1|1' end
	json
	expect_json '[.rows[] | .function, .samples] == ["alpha", 2, "bravo", 1]'
}

@test "the CSV's first columns keep their places" {
	run --separate-stderr "$SEP" report "$ROOT/tests/traces/v1.tb" -f csv
	expect_equal "$(cut -d, -f1-17 <<<"${lines[0]}")" \
		function,module,samples,percent,event,weight,pid,tid,process,thread,cpu,path,identity,offset,why_unnamed,estimate,counted_percent
}

@test "a report of bandwidth has rows by container" {
	machine 'traffic|5|10|100' 'traffic|6|10|9000'
	json --bandwidth --by container
	expect_json "[.rows[] | .container, .samples] == [\"$TWO\", 40, \"$ONE\", 10]"
}
