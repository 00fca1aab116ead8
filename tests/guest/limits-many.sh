# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: zen2
# boot: --cpus 64
# debug: none
# timeout: 900

# shellcheck source=tests/guest/limits-lib.sh
. "$TREE/tests/guest/limits-lib.sh"

# shellcheck disable=SC2016 # for the workload's shell
test_full_each_of_64_cpus_is_sampled() {
	driver_load
	as_member sep record -q -o run.tb -a --backend driver "${EACH_ROUND[@]}" -- \
		sh -c 'for cpu; do taskset -c "$cpu" split 20; done' sh {0..63}
	report --by cpu --module split --limit 0
	assert_equal "$(objects function 'f["samples"] >= 15 && f["samples"] <= 25' | wc -l)" 64 "CPUs"
}

test_full_64_descriptors_are_enough_for_the_driver_on_64_cpus() {
	backends_allow
	each_cpu_check driver 100 0 63
	assert_status 1 prlimit --nofile=64 sep record -o none.tb -a --backend perf true
	assert_matches "$output" "perf_event_open.*the limit is 64 descriptors"
	record -a --backend perf "${EACH_ROUND[@]}" -- taskset -c 63 split 100
	assert_rounds perf 100 63
}
