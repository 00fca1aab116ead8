# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the benchmarks share. docs/performance.md has their methods.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
unset DEBUGINFOD_URLS
checkout=$(readlink -f "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
BUILD=$(readlink -m "${BUILD:-$checkout/build}")
sep=$BUILD/sep

# Without build ids, the thread for BPF's events, and the listing of the tasks that exist.
PERF_TUNED=(perf record -q -B -N --no-bpf-event)
PERF_CHEAPEST=("${PERF_TUNED[@]}" --synth=no)

die() {
	echo "bench: $*" >&2
	exit 1
}

# Goes to a new folder, which is removed at the end.
work_enter() {
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
}

heading() { printf '\n%s\n%-50s %10s %10s %6s  %s\n' "$1" '' "${2:-sep}" "${3:-perf}" ratio aim; }

# row WHAT DECIMALS OURS THEIRS [AIM]: the figures are expressions, and THEIRS may be empty. An aim
# is the most that our figure may be, or with an "x" at its end the most that the ratio may be.
row() {
	awk -v what="$1" -v format="%.$2f" -v aim="${5:-}" "BEGIN {
		ours = $3; theirs = ${4:-\"\"}"'
		ratio = theirs > 0 ? sprintf("%.3f", ours / theirs) : "-"
		judged = aim ~ /x$/ ? ratio : sprintf(format, ours)
		printf "  %-48s %10s %10s %6s", what, sprintf(format, ours),
			theirs == "" ? "-" : sprintf(format, theirs), ratio
		print aim == "" ? "" : "  " aim (judged == "-" || judged + 0 > aim + 0 ? ", missed" : "")
	}'
}

# sep_fields TRACE FILTER: what jq finds in the trace's overview, on one line.
sep_fields() { "$sep" info "$1" --format json | jq -r "[$2] | join(\" \")"; }

# perf_counts FILE: prints how many samples it has, and how many were lost.
perf_counts() {
	perf script -i "$1" -G -F tid --show-lost-events 2>/dev/null |
		awk '/PERF_RECORD_LOST/ { lost += $NF; next } NF { n++ } END { print n + 0, lost + 0 }'
}

# sizes_compare TRACE PERF_DATA [OPTION]: of recordings at 25 kHz with that option.
sizes_compare() {
	local ours theirs
	read -ra ours < <(sep_fields "$1" '.samples, .lost')
	read -ra theirs < <(perf_counts "$2")
	row "Samples${3:+ with $3}" 0 "${ours[0]}" "${theirs[0]}"
	row "  lost at 25 kHz" 0 "${ours[1]}" "${theirs[1]}" 0
	row "  bytes for each" 2 "$(stat -c %s "$1") / ${ours[0]}" "$(stat -c %s "$2") / ${theirs[0]}" 0.5x
}

# timed ROUNDS COMMAND...: prints the least CPU seconds, seconds on the clock and MiB of memory.
# What the command prints is in the file "output".
timed() {
	local round
	for ((round = 0; round < $1; round++)); do
		"$BUILD/tools/usage" output "${@:2}" 2>errors || die "${*:2} failed: $(<errors)"
	done | awk '{ for (i = 1; i <= 3; i++) if (NR == 1 || $i < least[i]) least[i] = $i }
		END { print least[1], least[2], least[3] }'
}

# starts_compare ROUNDS TRUE RECORDER...: a recording of the machine around that program, beside perf's.
starts_compare() {
	local our_seconds their_seconds
	read -r _ our_seconds _ < <(timed "$1" "${@:3}" -a -- "$2")
	read -r _ their_seconds _ < <(timed "$1" "${PERF_TUNED[@]}" -o perf.data -a -- "$2")
	row "Milliseconds for record -a -- true" 0 "$our_seconds * 1000" "$their_seconds * 1000" 0.5x
}
