#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The files of a recording: their names, a cap on their size, rotation and the flight recorder.
# shellcheck disable=SC2016,SC2154 # the workloads' shells expand the quotes, and run sets stderr

load common
load life

# A workload that keeps busy until a file exists.
UNTIL=(sh -c 'until [ -e "$0" ]; do "$WORKLOADS/split" 200; done')
# A workload's step that adds 750 bytes to the trace.
FILL='"$SEP" ctl -p $PPID mark "$(head -c 750 /dev/urandom | base64 -w0)"'

@test "-o takes the host, the pid and the rank, and leaves any other percent sign alone" {
	local unranked=(env -u OMPI_COMM_WORLD_RANK -u MV2_COMM_WORLD_RANK -u PMIX_RANK -u PMI_RANK
		-u PALS_RANKID -u SLURM_PROCID)
	run -0 "${unranked[@]}" SLURM_PROCID=3 "${RECORD[@]}" -o '%h-%p-%r-%%r-5%x%' \
		sh -c 'echo $PPID >parent'
	[[ -s "$(uname -n)-$(<parent)-3-%r-5%x%" ]]
	run -0 "${unranked[@]}" SLURM_PROCID=3 OMPI_COMM_WORLD_RANK=12 "${RECORD[@]}" -o %r.tb true
	[[ -s 12.tb ]]
	run -2 "${unranked[@]}" "${RECORD[@]}" -o %r.tb touch ran
	expect_output "no MPI or Slurm rank"
	run -2 "${unranked[@]}" PMI_RANK=../x "${RECORD[@]}" -o %r.tb touch ran
	expect_output "PMI_RANK is no number"
	[[ ! -e ran ]]
}

@test "limits that make no sense are refused before the command starts" {
	refused() {
		run -2 "${RECORD[@]}" "${@:2}" -- touch ran
		expect_output "$1"
	}
	refused --max-size --max-size 100
	refused --keep-last --keep-last 0
	refused "such as 100M" --rotate often
	refused "cannot be used with --keep-last" --rotate 5m --keep-last 1
	refused "cannot be used with --max-size" --rotate 5M --max-size 1G
	refused "--rotate needs a regular file" --rotate 1 -o -
	refused "--daemon needs a regular file" --daemon -o /dev/null
	expect_equal "$(ls)" ""
}

@test "--max-size ends an endless command with a whole trace within the size" {
	local stacks size
	for stacks in none dwarf; do
		run -0 "${RECORD[@]}" --force --max-size 16K -c 50000 --stacks $stacks "$WORKLOADS/split" 9000000
		expect_output "within --max-size 16.0 KiB" "sending SIGTERM"
		size=$(stat -c %s sep.tb)
		((size > 8192 && size <= 16384)) || fail "$size bytes with stacks $stacks"
		expect_whole sep.tb
		run -0 --separate-stderr "$SEP" report -f json
		expect_json '.rows[0].function == "seventy"'
	done
}

@test "names that come late and do not fit in --max-size are left out, with a note" {
	command -v cc >/dev/null || skip "cc is not installed"
	head -c 100000 /dev/urandom | od -An -v -tx1 -w1000 | tr -d ' ' | awk '
		{ print "void f" $0 "(void) { for (volatile int i = 0; i < 200000; i++); }"; calls = calls "f" $0 "();" }
		END { print "int main(void) { for (;;) {" calls "} }" }' >wordy.c
	cc -O0 -o wordy wordy.c
	run -0 "${RECORD[@]}" --max-size 16K ./wordy
	(($(stat -c %s sep.tb) <= 16384))
	expect_whole sep.tb
	expect_json 'any(.[0].warnings[]; .message | test("left out"))'
}

@test "--rotate by time loses and doubles no sample, and goes past existing files" {
	echo earlier >run.0001.tb
	run -0 "${RECORD[@]}" --rotate 200ms -o run.tb "${UNTIL[@]}" run.0005.tb
	expect_output "files up to run.00"
	local said
	said=$(samples_said)
	expect_equal "$(<run.0001.tb) $(stat -c %a run.0003.tb)" "earlier 600"
	rm run.0001.tb
	expect_whole run.*.tb
	expect_json "length >= 4 and (map(.samples) | add) == $said"
	expect_json '.[-1].command_status == 0 and .[0].command_status == null'
}

@test "--rotate by size gives each file the names of a program that was named before" {
	run -0 "${RECORD[@]}" --rotate 16K -o run sh -c '"$WORKLOADS/split" 9000000 & echo $! >>pids
		until "$SEP" report -f csv --by line run.0001 2>/dev/null | grep -q "workload.h"; do sleep 0.05; done
		until [ -e run.0002 ]; do '"$FILL"'; done
		until "$SEP" report -f csv run.0002 2>/dev/null | grep -q thirty; do sleep 0.05; done; kill $!'
	expect_whole run.*
	expect_json '.[0].bytes >= 16384'
	run -0 --separate-stderr "$SEP" report -f json --by line --module split run.0002
	expect_json '.rows[0].line > 0'
}

@test "each rotated file has its own stacks, also of a program that ended just before the cut" {
	programs first second
	delay_rules 300
	run -0 "${PRELOADED[@]}" "${RECORD[@]}" --rotate 1h --stacks dwarf -F 1000 \
		sh -c './first 60; "$SEP" ctl -p $PPID snapshot; ./second 60'
	expect_output "$(pwd -P)/sep.0001.tb"
	expect_equal "$(burners sep.0001.tb)" first
	expect_equal "$(burners sep.0002.tb)" second
	expect_whole sep.000[12].tb
	expect_json 'all(.whole_stacks >= 20 and all(.cut_stacks[]; .reason != "pending"))'
	run -0 --separate-stderr "$SEP" report -f folded sep.0001.tb
	expect_output "main;burning"
}

@test "JIT code that was named in one file is named in the next" {
	run -0 "${RECORD[@]}" --rotate 1h sh -c 'export RECORDER=$PPID; exec "$@"' - "$WORKLOADS/jit" \
		dump load:0:compiled run:0:50 'sh:"$SEP" ctl -p $RECORDER snapshot' run:0:50
	local trace
	for trace in sep.000{1,2}.tb; do
		run -0 --separate-stderr "$SEP" report -f json --module '[jit]' "$trace"
		expect_json '[.rows[].function] == ["compiled"]'
	done
}

# The collector answers just before a step, so after two answers it has begun a slice without "old".
@test "--keep-last drops what is old, and keeps the names that were found then" {
	programs old new
	run -0 "${RECORD[@]}" --keep-last 200ms -g sh -ec 'ctl() { "$SEP" ctl -p $PPID "$@"; }
		./new 600000 & echo $! >>pids
		./old 30; sleep 0.06; ctl status; ctl status; ./new 300
		stat -c %s sep.tb >size; ctl snapshot; kill $!; ./new 30'
	expect_output "to memory, and the last"
	(($(<size) < 4096))
	local said trace
	said=$(samples_said)
	expect_whole sep.snapshot-0001.tb sep.tb
	expect_json "all(.duration_ns >= 200e6 and .samples < $said)"
	for trace in sep.snapshot-0001.tb sep.tb; do
		[[ $(burners $trace) != *old* ]]
		# On a busy machine the program may hardly have run in that time.
		jq -e '[.rows[] | select(.module == "new")] | (map(.samples) | add // 0) < 10 or
			any(.function == "burning")' report.json
	done
}

# After half a second a flush is due, and the step between two answers makes it.
@test "a flight recorder keeps to --max-size, says so, and can land in a pipe" {
	programs old
	"${RECORD[@]}" --keep-last 1h --max-size 16K -o - sh -ec './old 30
		fill() { for _ in $(seq 15); do '"$FILL"'; done; sleep 0.5; '"$FILL; $FILL"'; }
		fill; fill; "$SEP" ctl -p $PPID mark last' 2>log | cat >sep.tb
	expect_whole sep.tb
	expect_json '.[0].moments | length < 35 and .[-1].text == "last"'
	expect_json 'any(.[0].warnings[]; .message | test("fits in 16"))'
	expect_equal "$(burners sep.tb)" ""
}

@test "a rotation that cannot make its file leaves the earlier ones readable" {
	mkdir folder
	run -1 "${RECORD[@]}" --rotate 1h -o folder/run.tb \
		sh -c '"$WORKLOADS/burn" 50; mv folder moved; "$SEP" ctl -p $PPID snapshot 2>refusal'
	expect_output "cannot write folder/run.0002.tb: No such file"
	run -3 --separate-stderr "$SEP" report moved/run.0001.tb
	expect_output burning
}
