# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# For the benchmarks that run in a one-CPU exact-time guest.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"

TRUTHS=(instructions overflows reads writes)
SEP=(./sep record -q --force --backend driver -o run.tb)

driver_load() {
	"$checkout/scripts/insmod-sep" -g root >/dev/null
	echo 10000000 >/sys/module/sep/parameters/max_rate_hz
}

# With kptr_restrict, perf does not spend a minute on the kernel's symbols. Debug files are read once,
# at a moment that differs between runs, and so would only blur the differences between those.
guest_prepare() {
	sysctl -q kernel.nmi_watchdog=0 kernel.perf_event_max_sample_rate=10000000 \
		kernel.perf_cpu_time_max_percent=0 kernel.kptr_restrict=2
	[[ ! -d /usr/lib/debug ]] || mount -t tmpfs none /usr/lib/debug
	mkdir /run/cost
	mount -t tmpfs cost /run/cost
	cp "$BUILD"/{sep,workloads/{truth,split,churn}} /run/cost
	cd /run/cost || exit
	sep=./sep
}

# span RECORDER... -- WORKLOAD...: prints the instructions, the overflows and the register accesses
# from the start of the workload until the recorder has exited. The recorder may be "env".
span() {
	local before after recorder=()
	while [[ $1 != -- ]]; do recorder+=("$1") && shift; done
	"${recorder[@]}" -- ./truth "${TRUTHS[@]}" "$@" >start 2>errors || die "$(<errors)"
	read -ra after < <(./truth "${TRUTHS[@]}")
	read -ra before <start
	echo $((after[0] - before[0])) $((after[1] - before[1])) \
		$((after[2] + after[3] - before[2] - before[3]))
}

# growth SMALL LARGE RECORDER... -- WORKLOAD...: the same for the workload with LARGE as its last
# word, less that with SMALL. Of two runs of each, the one with fewer instructions counts: what is
# done once, such as reading a file's rules, costs more in some runs than in others.
growth() {
	local size
	for size in "$1" "$2"; do
		{ span "${@:3}" "$size" && span "${@:3}" "$size"; } | sort -n | sed -n 1p
	done | xargs | awk '{ printf "%.0f %.0f %.0f\n", $4 - $1, $5 - $2, $6 - $3 }'
}
