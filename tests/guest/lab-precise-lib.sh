# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of the lab's PEBS, IBS, branch records and top-down share.

# shellcheck source=tests/guest/perf-lib.sh
. "$TREE/tests/guest/perf-lib.sh"

setup() {
	needs_perf_cores
	sysctl_set kernel.kptr_restrict 2
	sysctl_set kernel.randomize_va_space 0
	[[ $MACHINE == zen* ]] || export PERF_CPUID=GenuineIntel-6-1-0 # spares perf its lists of events
	[[ $MACHINE != zen* ]] || export PERF_CPUID=AuthenticAMD-1-1-0
}

# each_core FUNCTION: calls it on each type of core, with $pmu and $core set.
each_core() {
	local cpu=0 cores=("$MACHINE")
	[[ $MACHINE != alderlake ]] || cores=(big small)
	for core in "${cores[@]}"; do
		case $core in
		big) pmu=cpu_core ;;
		small) pmu=cpu_atom ;;
		*) pmu=cpu ;;
		esac
		taskset -pc $((cpu++)) $$ >/dev/null
		"$1"
	done
}

# samples FIELDS OPTION... -- COMMAND...: writes the file "samples", with perf script's FIELDS.
samples() {
	perf record -q -B -N --no-bpf-event --synth=no -o perf.data "${@:2}"
	perf script -i perf.data -F "$1" >samples
}

# share_of PATTERN [AMONG]: the percentage of samples that match, of at least 100.
share_of() {
	awk -v pattern="$1" -v among="${2:-.}" '
		$0 ~ among { all++; found += $0 ~ pattern }
		END { if (all >= 100) print 100 * found / all; else print "only " all + 0 " samples" }' samples
}

# assert_share PATTERN LOW HIGH [AMONG]
assert_share() {
	assert_between "$(share_of "$1" "${4:-}")" "$2" "$3" "percent of '$1' among '${4:-all}' on ${core:-$MACHINE}"
}

# memory_samples PERIOD COMMAND...: the loads that missed L2 (with IBS, all operations), as perf mem would.
memory_samples() {
	local event="$pmu/config=0x1cd,ldlat=30,period=$1/upp"
	case $core in
	sapphirerapids | big) event="{$pmu/config=0x8203,period=1000000000/u,$event}" ;;
	alderlake)
		event="{cpu_core/config=0x8203,period=1000000000/u,${event/cpu/cpu_core}}"
		event+=",cpu_atom/config=0x5d0,ldlat=30,period=$1/upp"
		;;
	small) event="$pmu/config=0x5d0,ldlat=30,period=$1/upp" ;;
	zen*) event="ibs_op/period=$(($1 * 16))/" ;;
	esac
	samples addr,data_src,weight,ip,sym -d -W -e "$event" -- "${@:2}"
}

# address_of WORKLOAD SYMBOL: in hexadecimal. perf does not name what is in .bss.
address_of() { printf %x $((0x555555554000 + 0x$(nm "$BUILD/workloads/$1" | sed -n "s/ . $2\$//p"))); }

needs_task_ibs() {
	[[ $MACHINE != zen* || " 5.10 6.1 " != *" $KERNEL "* ]] || skip "Linux $KERNEL has no IBS for one task"
}
