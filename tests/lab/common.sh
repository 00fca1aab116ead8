# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the lab's scripts share.

lab_source=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
lab=$(readlink -m "${SEP_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/sep-lab}")
PATH=$PATH:/usr/sbin:/sbin

# Each kernel series, with the metapackage that leads to its current release.
declare -A kernel_packages=([5.10]=linux-headers-amd64 [6.1]=linux-headers-amd64
	[6.12]=linux-headers-6.12-amd64 [backports]=linux-headers-amd64)
# The suites of those that Debian 12 lacks.
declare -A kernel_suites=([5.10]=bullseye [backports]="trixie trixie-backports")
# The kernels "debug" and "bare" are built from this package.
own_source=linux-source-6.12

say() { printf 'lab: %s\n' "$*" >&2; }
die() { say "$@" && exit 125; }
die_usage() { say "$@" && exit 2; }

machines_list() { (cd "$lab_source/machines" && printf '%s\n' *); }
stock_kernels_list() { printf '%s\n' "${!kernel_packages[@]}" | sort -V; }
kernels_list() { stock_kernels_list && echo debug && echo bare; }

machine_check() {
	grep -qxF -- "$1" <<<"$(machines_list)" ||
		die_usage "there is no machine '$1'; choose from: $(machines_list | xargs)"
}

kernel_check() {
	grep -qxF -- "$1" <<<"$(kernels_list)" ||
		die_usage "there is no kernel '$1'; choose from: $(kernels_list | xargs)"
}

# The modules that a guest needs to reach its files, as paths in load order.
boot_modules() {
	modprobe -C /dev/null -d "$1" -S "$2" -aD virtio_pci virtio_console virtio_blk 9pnet_virtio \
		9p erofs overlay msr | sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++'
}
