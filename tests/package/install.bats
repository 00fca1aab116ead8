# SPDX-License-Identifier: MIT
# make install, from the checkout, from the archive and from a clone.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load ../cli/common
load installed

# The program that the other tests have built.
install_built() { BUILD=$BUILD "$ROOT/packaging/install" "$@"; }

@test "the archive, installed under a PREFIX with spaces, records and reports" {
	require_perf_events
	BUILD=$PWD "$ROOT/packaging/make-dist"
	tar -xf "sep-$VERSION.tar.gz"
	make_in "sep-$VERSION" dist
	cmp "sep-$VERSION.tar.gz" "sep-$VERSION/build/sep-$VERSION.tar.gz"
	make_in "sep-$VERSION" install PREFIX="$PWD/my tools"
	rm -r "sep-$VERSION"
	expect_working "$PWD/my tools"
	run -0 systemd-analyze verify --man=no "my tools"/lib/systemd/system/*.service
	refute_output sep-
}

@test "a clone, staged under DESTDIR, records and reports, and uninstalls without a trace" {
	require_perf_events
	[[ -e $ROOT/.git ]] || skip "this is no git checkout"
	git clone -q "file://$ROOT" clone
	make_in clone install DESTDIR="$PWD/stage" PREFIX=/opt/sep
	expect_equal "$(git -C clone status --porcelain)" ""
	mv clone away
	cp -a stage/opt/sep moved
	grep -q 'ExecStart="/opt/sep/bin/sep" record' moved/lib/systemd/system/sep-record.service
	run -1 grep -rl "$PWD/stage" moved
	expect_working "$PWD/moved"
	make_in away uninstall DESTDIR="$PWD/stage" PREFIX=/opt/sep
	expect_equal "$(find stage ! -type d)" ""
}

@test "another emon is left alone, and another sep stops the installation" {
	export PREFIX=$PWD/prefix
	install -D /bin/true theirs/emon
	PATH=$PWD/theirs:$PATH run -0 install_built
	expect_output "only 'sep emon'"
	[[ ! -e prefix/bin/emon ]]
	cp theirs/emon prefix/bin/
	install_built && install_built --remove
	cmp theirs/emon prefix/bin/emon
	mv prefix/bin/{emon,sep}
	run -1 install_built
	run -1 install_built --remove
	cmp theirs/emon prefix/bin/sep
}

@test "a source tree in PREFIX/src outlives installing and uninstalling" {
	mkdir -p "prefix/src/sep-$VERSION/driver"
	echo edited >"prefix/src/sep-$VERSION/driver/mine.c"
	PREFIX=$PWD/prefix install_built
	PREFIX=$PWD/prefix install_built --remove
	expect_equal "$(find prefix ! -type d -exec cat {} +)" edited
}

@test "a PREFIX that cannot work is refused, and modules of other sources are dropped" {
	PREFIX=relative run -1 install_built
	expect_output "must begin with a slash"
	PREFIX=$PWD/50% run -1 install_built
	export PREFIX=$PWD/prefix
	install_built
	mkdir prefix/lib/sep/modules/9.9
	install_built
	[[ -d prefix/lib/sep/modules/9.9 ]]
	echo >>prefix/lib/sep/src/Kbuild
	install_built
	[[ ! -d prefix/lib/sep/modules/9.9 ]]
}

@test "the continuous recording's command leaves whole traces, through perf" {
	require_system_wide_perf
	PREFIX=$PWD/prefix install_built
	unit=prefix/lib/systemd/system/sep-record.service
	eval "$(sed -n 's/^Environment=/export /p' $unit)"
	eval "exec $(sed -n 's/^ExecStart=//; T; s|/var/lib/sep/%H|host|p' $unit) -d 600" 3>&- &
	await "$SEP" ctl -p $! status
	kill -TERM $!
	wait $!
	run -0 --separate-stderr "$SEP" info -f json host.0001.tb
	expect_json '.complete and .backend == "perf"'
}

@test "completion offers commands, options, choices and events" {
	offered() {
		bash -c '. /usr/share/bash-completion/bash_completion; . "$0"
			COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
			_sep; echo "${COMPREPLY[*]}"' "$ROOT/packaging/completion.bash" "$SEP" "$@"
	}
	expect_equal "$(offered re)" "record report"
	expect_equal "$(offered record --stack)" "--stacks --stack-size"
	expect_equal "$(offered record --backend '')" "auto driver perf"
	expect_equal "$(offered stat -e cycles,task-c)" "cycles,task-clock"
	expect_equal "$(offered ctl sn)" snapshot
}
