# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of Linux's perf share.

# profile EVENT PERIOD COMMAND...: writes the file "profile", a line for each sampled function.
profile() {
	sysctl_set kernel.kptr_restrict 2 # spares perf half a minute with the kernel's symbols
	perf record -q -B -N --no-bpf-event --synth=no -o perf.data -e "$1" -c "$2" -- "${@:3}"
	perf report -q --stdio -n --sort symbol -i perf.data | tee profile
}

percent_of() { awk -v name="$1" '$4 == name { print $1 + 0 }' profile; }
count_of() { awk -F , -v event="$1" '$3 == event { print $1 }' counts; }
