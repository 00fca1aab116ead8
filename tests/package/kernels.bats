# SPDX-License-Identifier: MIT
# build-driver on a kernel that is too old.
load ../cli/common

# Linux has had the header that this hides since 5.8.
@test "where the probes fail, build-driver says so and points to perf" {
	headers=$("$ROOT/tests/lab/kernel" 5.10 build)
	BUILD=$PWD run -100 "$ROOT/scripts/build-driver" -ni --kernel-src-dir="$headers" \
		--make-args=KCFLAGS=-D_LINUX_MMAP_LOCK_H
	expect_output "the probes failed" "through the kernel's perf"
}
