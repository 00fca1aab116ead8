# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016,SC2119
# kernels: 6.1
# machines: nopmu
# timeout: 300
# boot-script, and the services that it writes.

UNIT=/etc/systemd/system/sep-driver.service

# A kit whose build-driver has nothing to build from, and says when it is asked to.
setup() {
	[[ ! -d /sys/module/pax ]] || rmmod-sep -s >/dev/null
	kit="$PWD/a kit"
	mkdir -p "$kit/modules/$(uname -r)"
	cp "$TREE"/scripts/* "$kit/"
	cp "$BUILD/modules/$(uname -r)"/*.ko "$kit/modules/$(uname -r)/"
	unset BUILD
}

teardown() {
	boot-script -u
	rmmod-sep
}

# As if that init were running. Its tools do nothing.
init_pretend() {
	mkdir bin
	ln -s /bin/true bin/systemctl
	ln -s /bin/true bin/update-rc.d
	PATH=$PWD/bin:$PATH
	if [[ $1 == systemd ]]; then
		mkdir -p /run/systemd/system
		defer rm -r /run/systemd
	elif [[ -L /sbin/init ]]; then
		defer ln -s "$(readlink /sbin/init)" /sbin/init
		rm /sbin/init
	fi
}

test_the_unit_is_installed_found_and_removed() {
	init_pretend systemd
	assert_status 107 as_outsider boot-script -q
	assert_status 104 as_outsider boot-script -i
	assert_status 0 boot-script -d "$kit" -g 4242 -p 0640 -pu
	assert_contains "$(<$UNIT)" "ExecStart=\"$kit/insmod-sep\" -r -g 4242 -p 640 -pu"
	assert_status 0 as_outsider boot-script --query
	assert_status 212 insmod-sep -q
	chown member "$kit"
	assert_status 0 "$kit/boot-script" --install
	assert_contains "$output" "not only root may change $kit"
	assert_status 0 boot-script -u
	assert_equal "$(find /etc/systemd -name 'sep-*')" "" "what is left"

	echo theirs >$UNIT
	defer rm $UNIT
	assert_status 104 boot-script -i
	boot-script -u
	assert_equal "$(<$UNIT)" theirs
}

test_the_init_script_loads_and_builds_what_is_missing() {
	init_pretend sysvinit
	assert_status 0 "$kit/boot-script" -g root -p 600
	assert_status 0 /etc/init.d/sep-driver start
	assert_status 0 insmod-sep -q -g root -p 600
	assert_status 0 /etc/init.d/sep-driver stop
	assert_status 3 /etc/init.d/sep-driver status
	rm -r "$kit/modules/$(uname -r)"
	assert_status 100 /etc/init.d/sep-driver start
	assert_contains "$output" "sources are not in $kit/src"
	boot-script -u
	[[ ! -e /etc/init.d/sep-driver ]]
}

# The guest's first process is not systemd, so a manager of root's own runs the unit.
test_full_systemd_runs_the_unit() {
	export XDG_RUNTIME_DIR=$PWD/run XDG_CONFIG_HOME=$PWD/config
	mkdir -p run config/systemd/user
	(init_pretend systemd && "$kit/boot-script" -g 4242 -p 640)
	defer rm -r /run/systemd
	# The shared root may have a container's marks.
	grep -v ^ConditionVirtualization $UNIT >config/systemd/user/sep-driver.service
	mount -t cgroup2 none /sys/fs/cgroup
	defer umount -l /sys/fs/cgroup
	/lib/systemd/systemd --user --unit=basic.target &
	wait_until 120 test -S run/systemd/private
	systemctl --user start sep-driver
	assert_status 0 insmod-sep -q -g 4242 -p 640
	systemctl --user stop sep-driver
	assert_status 212 insmod-sep -q
	systemctl --user exit
	wait $!
}
