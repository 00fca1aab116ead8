# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# machines: nopmu
# boot: --disk
# What the disk keeps through a power cut.

test_full_a_power_cut_loses_what_was_not_synced() {
	sysctl_set vm.dirty_writeback_centisecs 0
	echo synced >/mnt/disk/file
	sync /mnt/disk/file /mnt/disk
	echo unsynced >>/mnt/disk/file
	power_cut only_the_synced_line_is_left
}

only_the_synced_line_is_left() { assert_equal "$(</mnt/disk/file)" synced; }

test_full_the_disk_is_ext4_on_virtio() {
	assert_contains "$(</proc/mounts)" "/dev/vdb /mnt/disk ext4 rw"
}
