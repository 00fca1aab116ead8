# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# kernels: 6.1
# machines: nopmu
# timeout: 300
# insmod-sep and rmmod-sep, with the real modules.

setup() { [[ ! -d /sys/module/pax ]] || rmmod-sep -s >/dev/null; }
teardown() { setup; }

# What is in the kernel, and what is in /dev.
assert_left() {
	local name found=()
	for name in pax sep; do
		[[ ! -d /sys/module/$name ]] || found+=("$name")
		[[ ! -e /dev/$name ]] || found+=("/dev/$name")
	done
	assert_equal "${found[*]}" "$1" "modules and nodes"
}

assert_nodes() { assert_equal "$(stat -c '%G %a' /dev/pax /dev/sep)" "$1"$'\n'"$1" "group and mode"; }

owned() { echo "$1 driver is loaded and owned by group \"$2\" with file permissions \"$3\"."; }

# Copies the modules to where BUILD=$PWD finds them, and sets $copies.
modules_copy() {
	copies=modules/$(uname -r)
	mkdir -p "$copies"
	cp "$BUILD/$copies"/*.ko "$copies/"
}

# holder_start NODE: sets $holder to a process that has it open.
holder_start() {
	(exec 3<"$1" && exec sleep 600) &
	holder=$!
	defer holder_stop $holder
	wait_until 20 grep -qx sleep /proc/$holder/comm
}

holder_stop() { { kill "$1" && wait "$1"; } 2>/dev/null || true; }

test_load_query_and_unload_from_any_folder() {
	ln -s "$TREE/scripts/insmod-sep" link
	assert_status 0 env -C /proc -u BUILD "$PWD/link"
	assert_nodes "vtune 660"
	assert_status 0 as_outsider insmod-sep -q
	assert_equal "$output" "$(owned pax vtune 660 && owned sep vtune 660)"
	assert_status 236 insmod-sep

	assert_status 246 as_member rmmod-sep
	assert_contains "$output" "only root"
	assert_status 0 rmmod-sep
	assert_left ""
	assert_status 234 as_member insmod-sep
	assert_contains "$output" "only root"
}

test_query_tells_partial_and_mismatched_states() {
	insmod-sep
	assert_status 215 insmod-sep -q -g root
	chmod 600 /dev/sep
	assert_status 215 insmod-sep -q
	rm /dev/sep
	assert_status 213 insmod-sep -q
	assert_equal "$output" "$(owned pax vtune 660)"$'\nsep driver is not correctly loaded.'
	rmmod sep
	assert_status 213 insmod-sep -q
	assert_equal "$output" "$(owned pax vtune 660)"$'\nsep driver is not loaded.'
}

test_a_new_group_and_its_mode_survive_a_reload() {
	defer sed -i /^profilers:/d /etc/group /etc/gshadow
	assert_status 0 env GROUP=profilers insmod-sep --perms=0640
	assert_contains "$output" "Created the group profilers"
	assert_nodes "profilers 640"
	GROUP=vtune insmod-sep --reload
	assert_nodes "profilers 640"
	assert_status 0 insmod-sep -r -g 4242 -p 666
	assert_contains "$output" "every user can sample"
	assert_contains "$output" "$(owned sep 4242 666)"
}

test_a_refused_reload_keeps_the_loaded_modules() {
	insmod-sep
	assert_status 254 insmod-sep -r -p 999
	assert_status 235 env BUILD="$PWD" insmod-sep -r
	holder_start /dev/sep
	assert_status 236 insmod-sep -r -p 600
	assert_contains "$output" "in use by pid $holder (sleep) of user root."
	assert_status 246 rmmod-sep
	assert_contains "$output" "in use by pid $holder (sleep) of user root."
	assert_nodes "vtune 660"
	kill -0 "$holder"
}

test_pax_stays_while_a_tool_uses_it() {
	insmod-sep -p 640
	holder_start /dev/pax
	assert_status 246 rmmod-sep -s
	assert_left "pax /dev/pax sep /dev/sep"
	assert_status 0 rmmod-sep
	assert_contains "$output" "pid $holder (sleep)"
	assert_left "pax /dev/pax"
	insmod-sep
	assert_nodes "vtune 640"
}

test_a_failed_load_leaves_nothing_loaded() {
	modules_copy
	sed -i 's/pax_/qax_/g' "$copies/sep.ko"
	assert_status 238 env BUILD="$PWD" insmod-sep
	assert_left ""
	head -c 4096 "$BUILD/$copies/sep.ko" >"$copies/sep.ko"
	assert_status 237 env BUILD="$PWD" insmod-sep
	assert_left ""

	ln -s /bin/false chmod
	assert_status 229 env PATH="$PWD:$PATH" insmod-sep --no-udev
	assert_left ""
	assert_equal "$(find /run/udev -name '*sep*')" "" "udev's rules"
}

test_a_module_for_another_kernel_is_told_from_a_missing_one() {
	local other
	modules_copy
	mv "$copies" modules/4.5.6-other
	assert_status 235 env BUILD="$PWD" insmod-sep
	assert_contains "$output" "for Linux $(uname -r), only for 4.5.6-other."
	mv modules/4.5.6-other "$copies"
	other=$(uname -r | tr 0-9 1-90)
	# Where symbols have versions, it is those that the kernel compares.
	sed -i "s/vermagic=$(uname -r)/vermagic=$other/; s/modversions /modversionz /; s/mod_unload/mod_unloaf/" "$copies/pax.ko"
	assert_status 237 env BUILD="$PWD" insmod-sep
	assert_contains "$output" "was built for Linux $other, and this is $(uname -r)."
}

test_a_container_is_told_to_load_on_its_host() {
	assert_status 253 setpriv --bounding-set=-sys_module insmod-sep
	assert_contains "$output" "this is a container"
	assert_status 253 unshare --user --map-root-user insmod-sep
	assert_contains "$output" "--device /dev/sep"
	insmod-sep
	assert_status 246 setpriv --bounding-set=-sys_module rmmod-sep
	assert_contains "$output" "this is a container"
}

test_each_distribution_is_told_its_package_of_headers() {
	local line
	touch os-release
	mount --bind os-release /etc/os-release
	defer umount /etc/os-release
	for line in 'ID=linuxmint\nID_LIKE="ubuntu debian"|apt-get install linux-headers-9.9-default' \
		'ID="rocky"\nID_LIKE="rhel centos fedora"|dnf install kernel-devel-9.9-default' \
		'ID=fedora|dnf install kernel-devel-9.9-default' \
		'ID="sles"\nID_LIKE="suse"|zypper install kernel-default-devel'; do
		echo -e "${line%|*}" >os-release
		assert_status 125 build-driver -ni --kernel-version=9.9-default
		assert_contains "$output" "Install them with: sudo ${line#*|}"
	done
	echo ID=other >os-release
	assert_status 125 build-driver -ni --kernel-version=9.9-default
	assert_matches "$output" "Debian and Ubuntu: .*RHEL and Fedora: .*SUSE: "
}

test_each_step_that_can_fail_has_its_status() {
	local pair
	mkdir tools
	for pair in chgrp:230 groupadd:231 mknod:232; do
		ln -s /bin/false "tools/${pair%:*}"
		assert_status "${pair#*:}" env PATH="$PWD/tools:$PATH" insmod-sep --no-udev -g newgroup
		assert_left ""
		rm tools/*
		sed -i /^newgroup:/d /etc/group /etc/gshadow
	done
	assert_status 253 setarch i686 insmod-sep
	touch empty
	mount --bind empty "$(readlink -f "$(command -v xargs)")"
	defer umount "$(readlink -f /usr/bin/xargs)"
	assert_status 255 insmod-sep
	assert_contains "$output" "there is no 'xargs' command"
}

# A pax without our parameter stands in for Intel's.
test_another_pax_is_reported_and_never_unloaded() {
	modules_copy
	sed -i 's/project/another/g' "$copies/pax.ko"
	insmod "$copies/pax.ko"
	defer rmmod pax
	assert_status 216 insmod-sep -r
	assert_contains "$output" "Intel's"
	assert_status 0 rmmod-sep -s
	assert_contains "$output" "Intel's"
	assert_status 213 insmod-sep -q
	assert_contains "$output" "pax driver is not correctly loaded."
	assert_status 1 sep pax
	assert_contains "$output" "Intel's"
	assert_left "pax /dev/pax"
}

# A root with nothing but BusyBox, and a /dev that is a plain folder with a stale node in it.
test_busybox_alone_is_enough_without_devtmpfs() {
	local folder
	mkdir -p bin dev etc proc sys
	cp /bin/busybox bin/
	chroot . /bin/busybox --install -s /bin
	for folder in proc sys; do
		mount --bind /$folder $folder
		defer umount $folder
	done
	mknod -m 666 dev/null c 1 3
	mknod dev/sep c 1 5
	printf 'root:x:0:\ntaken:x:999:' >etc/group
	modules_copy
	cp "$TREE"/scripts/* .

	assert_status 0 chroot . /insmod-sep -re -g tuners
	assert_equal "$output" "${output%%$'\n'*}"$'\n'"$(owned pax tuners 660 && owned sep tuners 660)"
	assert_equal "$(stat -c '%t:%T %a' dev/pax dev/sep)" "$(stat -c '%t:%T 660' /dev/pax /dev/sep)"
	assert_equal "$(stat -c %g dev/sep)" "$(sed -n 's/^tuners:x:\(.*\):/\1/p' etc/group)"
	holder_start /dev/sep
	assert_status 246 chroot . /rmmod-sep -re
	assert_contains "$output" "pid $holder (sleep)"
	holder_stop "$holder"
	assert_status 0 chroot . /rmmod-sep -re
	assert_equal "$(ls dev)" null
	assert_left ""
}

# The rule stands for a distribution's defaults, which udev applies at each event.
test_udev_does_not_undo_the_group_and_mode() {
	local udevadm
	udevadm=$(readlink "/lib/modules/$(uname -r)/build")
	udevadm=${udevadm%/kernels/*}/udev/bin/udevadm
	[[ -x $udevadm ]] || skip "tests/unpack udev has not been run"
	cp "$udevadm" .
	ln -s udevadm systemd-udevd
	PATH=$PWD:$PATH
	mkdir -p /run/udev/rules.d
	defer rm -rf /run/udev
	echo 'KERNEL=="sep|pax", GROUP="root", MODE="0400"' >/run/udev/rules.d/50-test.rules
	systemd-udevd --daemon
	defer udevadm control --exit

	insmod "$BUILD/modules/$(uname -r)/pax.ko"
	udevadm settle
	assert_equal "$(stat -c %a /dev/pax)" 400 "the mode that udev gives"
	insmod-sep -r -g vtune -p 660
	udevadm trigger --settle --action=add /sys/class/misc/{pax,sep}
	assert_nodes "vtune 660"
	rmmod-sep
	assert_equal "$(ls /run/udev/rules.d)" 50-test.rules
}
