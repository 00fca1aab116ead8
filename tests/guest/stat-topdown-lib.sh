# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# What the tests of sep stat -M topdown share.

# shellcheck source=tests/guest/driver-lib.sh
. "$TREE/tests/guest/driver-lib.sh"
# shellcheck source=tests/guest/stat-lib.sh
. "$TREE/tests/guest/stat-lib.sh"

setup() { driver_load; }

# A mix is the percentages of retiring, heavy operations, bad speculation, mispredicts, the front
# end, fetch latency and memory.
SET_MIX=(14 3 11 7 27 19 33)
# shellcheck disable=SC2034 # that of the workload "bounds"
BOUNDS_MIX=(15 5 10 7 32.5 22 32)

mix_set() {
	local i knobs=(retiring heavy-operations bad-speculation branch-mispredicts frontend-bound
		fetch-latency memory-bound)
	for i in "${!knobs[@]}"; do knob_set "${knobs[i]}" "${SET_MIX[i]}"; done
}

# assert_tree PREFIX CPU MIX...: in the file "counts", the nodes whose names have that prefix, in the
# totals of that CPU or of all, are all there and within a point of the mix.
assert_tree() {
	assert_equal "$(awk -F , -v prefix="$1" -v cpu="$2" -v mix="${*:3}" '
		function check(node, wanted,  found) {
			found = value[prefix node "_percent"]
			if (found == "" || (found - wanted) ^ 2 > 1) print node " is \"" found "\", not " wanted
		}
		$1 == "" && $5 == cpu && $6 == "metric" { value[$7] = $8 }
		END {
			split(mix, m, " ")
			back = 100 - m[1] - m[3] - m[5]
			check("retiring", m[1])
			check("bad_speculation", m[3])
			check("branch_mispredicts", m[4])
			check("machine_clears", m[3] - m[4])
			check("frontend_bound", m[5])
			check("fetch_latency", m[6])
			check("fetch_bandwidth", m[5] - m[6])
			check("backend_bound", back)
			check("core_bound", back - m[7])
			check(prefix == "atom." ? "resource_bound" : "memory_bound", m[7])
			if (prefix == "atom.") exit
			check("heavy_operations", m[2])
			check("light_operations", m[1] - m[2])
		}' counts)" '' "the tree of $1$2"
}
