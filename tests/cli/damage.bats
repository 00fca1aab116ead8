# SPDX-License-Identifier: MIT
# Traces that are cut, damaged, foreign or made to be costly.
# shellcheck disable=SC2154 # bats's run sets stderr

load common
load report

HYBRID=$ROOT/tests/traces/hybrid.tb

# flip FILE OFFSET
flip() {
	printf '%b' "\\x$(printf %02x $(($(od -An -tu1 -j"$2" -N1 "$1") ^ 1 << $2 % 8)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# blocks FILE KIND: the offsets of its blocks of this kind, from 1 to 9.
blocks() { grep -obUaP "\\xb7TBK\\x01\\x00\\x0$2" "$1" | cut -d: -f1; }

# expect_functions JSON: the samples of each function, in all events.
expect_functions() {
	expect_json "(.rows | map(select(.why_unnamed | not)) | group_by(.function) |
		map({(.[0].function): (map(.samples) | add)}) | add) == $1"
}

@test "a kept trace with core types, a mark and a suspend opens" {
	json "$HYBRID"
	expect_status 0
	expect_functions '{serve: 44, first_handler: 10, second_handler: 20, lasting_handler: 30}'
}

@test "wherever a trace is cut or a bit flips, the status is 3 and no function gains a sample" {
	local size
	size=$(stat -c %s "$HYBRID")
	# Every byte of the file's header and of the first block's, and a spread of the others.
	python3 - "$SEP" "$HYBRID" {1..52} $(seq 53 $((${SEP_TEST_FULL:+-10} + 11)) $((size - 1))) <<-'EOF'
		import collections, json, subprocess, sys
		def report(trace):
		    run = subprocess.run([sys.argv[1], "report", "-f", "json", "-"], input=trace, stdout=subprocess.PIPE)
		    result, samples = json.loads(run.stdout), collections.Counter()
		    for row in result["rows"]:
		        if not row["why_unnamed"]:
		            samples[row["function"]] += row["samples"]
		    return run.returncode, result, samples
		whole = open(sys.argv[2], "rb").read()
		truth = report(whole)[2]
		for at in map(int, sys.argv[3:]):
		    status, result, samples = report(whole[:at])
		    assert status == 3 and not result["complete"] and not samples - truth, ("cut", at)
		    status, result, samples = report(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1:])
		    assert status == 3 and not samples - truth, ("flip", at)
		    assert result["samples"] in (50, 54, 104) and result["backend"] == "driver", at
		    assert sum(samples.values()) == result["samples"], ("a name was lost", at)
		    assert any("from byte" in warning["message"] for warning in result["warnings"]), at
	EOF
}

@test "a zeroed page costs the blocks that it touches, and is placed" {
	local lines=('symbol|1|0|4|f') page start end
	for _ in {1..150}; do lines+=('samples|10|1|1' flush); done
	trace "${lines[@]}" 'totals|0|1500|1500|0|0|0|0' end
	for page in 0 2; do
		cp sep.tb bad.tb
		dd if=/dev/zero of=bad.tb bs=4096 seek=$page count=1 conv=notrunc status=none
		run -3 "$SEP" info bad.tb --format json
		expect_json ".damage | length == 1 and .[0].offset <= $page * 4096"
		read -r start end < <(jq -r '.damage[0] | "\(.offset) \(.offset + .bytes)"' <<<"$output")
		((start > page * 4096 - 200 && end < (page + 1) * 4096 + 200))
		json bad.tb
		expect_status 3
		expect_functions "{f: $(awk "\$1 <= $start || \$1 > $end { n += 10 } END { print n }" flushes)}"
		expect_output '1,500 samples were stored, but'
	done
}

@test "a lost JIT name does not give way to the one before it" {
	local names copies
	mapfile -t names < <(blocks "$HYBRID" 1)
	mapfile -t copies < <(blocks "$HYBRID" 5)
	cp "$HYBRID" sep.tb && chmod u+w sep.tb
	flip sep.tb "${names[1]}"
	flip sep.tb "${copies[1]}"
	json
	expect_status 3
	expect_functions '{serve: 44, lasting_handler: 30}'
	expect_output 'the damage may have taken another name'
	# Without the end, nothing says which addresses were used again.
	truncate -s "${copies[0]}" sep.tb
	json
	expect_functions '{serve: 44}'
}

@test "a copy of the names does not undo what a later block said" {
	trace 'symbol|1|0|4|f' 'samples|5|1|1' flush 'module|1|1|/bin/renamed|B' end
	flip sep.tb 60
	flip sep.tb "$(blocks sep.tb 5 | tail -n 1)"
	json
	expect_json '.rows[0] | [.function, .module] == ["f", "renamed"]'
}

@test "a stack whose later part is lost is marked, and has no other's callers" {
	STACKS=2 trace 'symbol|1|0|4|leaf' 'symbol|1|4|4|one' 'symbol|1|8|4|two' \
		'stack|6|1' 'samples|3|1|1' 'later|0|1|1:4' flush \
		'stack|6|2' 'samples|5|1|1' 'later|0|2|1:8' end
	flip sep.tb "$(blocks sep.tb 6 | head -n 1)"
	folded
	expect_status 3
	expect_output 'two;leaf 5' '];leaf 3'
	refute_output 'one;'
}

@test "a newer trace, Intel's files and perf's each say what they are" {
	local pair
	printf '\x89SEPTB\r\n\x02\0\0\0\x04\x2a\xc4\x31' >newer.tb
	head -c 5000 "$SEP" | tee run.tb7 >run.TB6
	echo PERFILE2 >perf.data
	for pair in 'newer.tb:format version 2' "run.tb7:one of Intel's .tb7 files" \
		"run.TB6:one of Intel's .TB6 files" 'perf.data:perf wrote it'; do
		for command in report info seal; do
			run -1 "$SEP" "$command" "${pair%%:*}"
			expect_output "${pair#*:}"
		done
	done
	cp "$HYBRID" ours.tb7
	run -0 "$SEP" info ours.tb7
}

@test "a small file that unpacks without measure is refused" {
	awk 'BEGIN { for (name = "n"; length(name) < 30000; name = name name);
		while (i++ < 2500) print "symbol|1|0|4|" name }' | "$TOOLS/make-trace" >sep.tb
	for command in report info seal; do
		run -1 "$SEP" "$command" sep.tb
		expect_output 'unpacks to more than a trace of its size may'
	done
}

@test "a small trace cannot take all memory" {
	# In anonymous memory, each process has every one of the frames to itself.
	awk 'BEGIN { print "stacks|1\nsession\nmodule|1|6\nmapping|1"; printf "stack|0|0";
		while (frame++ < 1024) printf "|1:%d", frame; print "";
		while (i++ < 20000) print "thread|1|1|" i "\nsamples|1|1|1" }' | "$TOOLS/make-trace" >sep.tb
	ulimit -v 8000000
	run -1 "$SEP" report
	expect_output 'sep.tb needs more than a trace of its size may: 512 MiB'
}

@test "an event map's pattern cannot take all time or memory" {
	local pattern
	echo '[]' >core.json
	for pattern in "a$(printf '+*%.0s' {1..9})" "$(printf '(a*)*%.0s' {1..8})"; do
		printf '%s\n' Family-model,Version,Filename,EventType "$pattern,V1,/core.json,core" >mapfile.csv
		run -1 "$SEP" list --event-file mapfile.csv
		expect_output 'Write it like'
	done
}
