# SPDX-License-Identifier: MIT
# The scripts, as far as they go without loading anything. tests/guest/scripts.sh has the rest.
# shellcheck disable=SC2016,SC2030,SC2031 # stand-ins are quoted programs; each test is a subshell
load common

# Works on a copy, with stand-ins for the sources, the headers and the kernel's make.
setup() {
	common_setup
	unset BUILD GROUP
	export TMPDIR=$BATS_TEST_TMPDIR
	checkout_make copy
	headers_make headers 9.9.0-test
	mkdir bin
	program_make bin/kmake 'printf "%s\n" "$@" >"$TMPDIR/arguments"
		for word; do case $word in M=*) cd "${word#M=}" ;; esac; done
		cat driver/a.c >sep.ko && cat pax/b.c >pax.ko'
}

checkout_make() {
	mkdir -p "$1"/{driver,pax}
	cp -r "$ROOT/scripts" "$1/"
	touch "$1"/{Kbuild,VERSION}
	echo one >"$1/driver/a.c"
	echo two >"$1/pax/b.c"
}

headers_make() {
	mkdir -p "$1"/{include/generated,scripts}
	touch "$1/Makefile"
	echo '#define CONFIG_MODULES 1' >"$1/include/generated/autoconf.h"
	echo "#define UTS_RELEASE \"$2\"" >"$1/include/generated/utsrelease.h"
}

program_make() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

build() {
	run "${checkout:-copy}/scripts/build-driver" -ni --make-command="$PWD/bin/kmake" \
		--kernel-src-dir=headers "$@"
}

# refused SCRIPT TEXT ARGUMENT...
refused() {
	run "copy/scripts/$1" "${@:3}"
	expect_status 254
	expect_output "$2"
}

@test "each script's help works through a symlink from another folder" {
	for name in build-driver insmod-sep rmmod-sep boot-script install-deps; do
		ln -s "$PWD/copy/scripts/$name" bin/link-$name
		run env -C / "$PWD/bin/link-$name" --help
		expect_status 0
		expect_output "Usage: $name"
		refute_output SPDX "set -e"
	done
}

@test "an unknown or unsupported option is refused by name with 254" {
	for name in build-driver insmod-sep rmmod-sep boot-script install-deps; do
		refused $name "'--frobnicate'" --frobnicate
	done
	refused boot-script "give -i, -u or -q"
	refused boot-script "is not a mode" -p 999
	refused boot-script "not a name for a new one" -g 'a b'
	refused build-driver "--kernel-version needs a value" --kernel-version=
	refused build-driver "--install-dir needs a value" --install-dir
	refused build-driver "not a kernel release" --kernel-version=../up
}

@test "insmod-sep refuses a bad mode or group before it looks at the machine" {
	for mode in 66 888 4660 rw 06600 '660 '; do
		refused insmod-sep "is not a mode" -p "$mode"
	done
	for group in 'a b' -r 'a:b' 9lives 4294967295 "$(printf 'g%.0s' {1..33})"; do
		refused insmod-sep "not a name for a new one" -g "$group"
	done
	refused insmod-sep "-g needs a value" -g
	refused insmod-sep "--perms needs a value" --perms=
}

@test "insmod-sep -q says that neither is loaded, pax first, with 212" {
	require_no_driver
	run --separate-stderr copy/scripts/insmod-sep -q
	expect_status 212
	expect_equal "$output" $'pax driver is not loaded.\nsep driver is not loaded.'
}

@test "build-driver tells bad, absent and unconfigured headers apart" {
	build --kernel-src-dir=nowhere
	expect_status 110
	build --kernel-src-dir=bin
	expect_status 110
	build --kernel-version=1.2.3
	expect_status 110
	expect_output "is for Linux 9.9.0-test, not 1.2.3"

	run copy/scripts/build-driver -ni --kernel-version=0.0-none
	expect_status 125
	expect_output "apt-get install linux-headers-0.0-none"

	: >headers/include/generated/autoconf.h
	build
	expect_status 126
	expect_output "without support for modules" "through the kernel's perf"
	rm headers/include/generated/autoconf.h
	build
	expect_status 126
	[[ ! -e copy/build ]]
}

@test "build-driver exits with 111 for a bad compiler or make, and 100 for a failed build" {
	build --c-compiler=no-such-cc
	expect_status 111
	build --make-command no-such-make
	expect_status 111
	build --make-command=false
	expect_status 100
	build --make-command=true
	expect_status 100
	[[ ! -e copy/build/modules/9.9.0-test/sep.ko ]]
}

@test "modules for several kernels lie side by side, and the sources stay clean" {
	headers_make other 8.8.0
	before=$(find copy -type f | sort)
	build
	build --kernel-src-dir=other
	expect_status 0
	expect_equal "$(cat copy/build/modules/{8.8.0,9.9.0-test}/{sep,pax}.ko | xargs)" "one two one two"
	expect_equal "$(find copy -type f ! -path 'copy/build/*' | sort)" "$before"
}

@test "a rebuild copies only what changed, and forgets a source that is gone" {
	stage=copy/build/modules/9.9.0-test/src
	touch copy/pax/old.h
	build
	touch -d 2001-01-01 $stage/pax/b.c
	echo changed >copy/driver/a.c
	touch -d 2000-01-01 copy/driver/a.c
	build
	expect_equal "$(<$stage/../sep.ko)" changed
	expect_equal "$(date -r $stage/pax/b.c +%Y)" 2001
	rm copy/pax/old.h
	build
	[[ ! -e $stage/pax/old.h ]]
}

@test "a checkout with spaces in its path is built in a folder without any" {
	checkout="my check out"
	checkout_make "$checkout"
	build
	expect_status 0
	expect_equal "$(<"$checkout/build/modules/9.9.0-test/sep.ko")" one
	stage=$(grep ^M= arguments)
	[[ $stage != *" "* ]]
	build
	expect_equal "$(grep ^M= arguments)" "$stage"
}

@test "the compiler, more arguments and --verbose reach make" {
	build --c-compiler=gcc --make-args='W=1 C=2' --verbose
	expect_equal "$(grep -cxE 'CC=gcc|W=1|C=2|V=1' arguments)" 4
}

@test "--print-driver-name and --exit-if-driver-exists build nothing" {
	BUILD=$PWD/out build --print-driver-name
	expect_equal "$output" "$PWD/out/modules/9.9.0-test/sep.ko"
	[[ ! -e out ]]
	build --exit-if-driver-exists
	rm arguments
	build --exit-if-driver-exists
	expect_status 0
	[[ ! -e arguments ]]
}

@test "--install-dir makes a working kit, and overwrites no other" {
	build --install-dir="a kit"
	build --install-dir="a kit"
	expect_status 0
	expect_equal "$(<"a kit/modules/9.9.0-test/pax.ko")" two
	run "a kit/rmmod-sep" --help
	expect_status 0
	rm -r copy
	headers_make other 8.8.0
	run -0 "a kit/build-driver" -ni --make-command="$PWD/bin/kmake" --kernel-src-dir=other --no-udev -pu
	expect_equal "$(<"a kit/modules/8.8.0/sep.ko")" one
	checkout_make copy

	mkdir -p work/src/driver
	build --install-dir=work
	expect_status 101
	[[ -d work/src/driver ]]

	mkdir theirs
	echo theirs >theirs/insmod-sep
	build --install-dir=theirs
	expect_status 101
	expect_equal "$(ls theirs) $(<theirs/insmod-sep)" "insmod-sep theirs"
	build --install-dir=arguments/below-a-file
	expect_status 101
}

@test "a given key signs both modules, and a failure to sign leaves the old ones" {
	touch key cert
	build --sign-key=key
	expect_status 254
	build --sign-key=key --sign-cert=absent
	expect_status 100
	build --sign-key=key --sign-cert=cert
	expect_status 126
	echo '#define CONFIG_MODULE_SIG_HASH "sha512"' >>headers/include/generated/autoconf.h
	program_make headers/scripts/sign-file 'echo "$1 $2 $3" >>"$4"'
	build --sign-key=key --sign-cert=cert
	expect_status 0
	expect_equal "$(cat copy/build/modules/*/{sep,pax}.ko | xargs)" "one sha512 key cert two sha512 key cert"
	program_make headers/scripts/sign-file 'exit 1'
	build --sign-key=key --sign-cert=cert
	expect_status 100
	expect_equal "$(cat copy/build/modules/*/*.ko | wc -l)" 4
}

@test "without a given key, the one that DKMS is set to use signs" {
	{ [[ -d /etc/dkms ]] && unshare -rm true; } || skip "this needs /etc/dkms and a mount namespace"
	echo '#define CONFIG_MODULE_SIG 1' >>headers/include/generated/autoconf.h
	program_make headers/scripts/sign-file 'echo "${2##*/} ${3##*/}" >>"$4"'
	mkdir -p dkms/framework.conf.d
	touch 9.9.0-test.key mok.pub
	echo "# mok_signing_key=/commented/out" >dkms/framework.conf
	printf 'mok_signing_key="%s/${kernelver}.key"\nmok_certificate=%s/mok.pub # ours\n' "$PWD" "$PWD" \
		>dkms/framework.conf.d/key.conf
	run -0 unshare -rm sh -c 'mount --bind dkms /etc/dkms && exec "$@"' - \
		copy/scripts/build-driver -ni --make-command="$PWD/bin/kmake" --kernel-src-dir=headers
	expect_equal "$(xargs <copy/build/modules/9.9.0-test/pax.ko)" "two 9.9.0-test.key mok.pub"
}

@test "a kernel without support for modules is told to use perf" {
	[[ ! -e /proc/modules && $EUID == 0 ]] || skip "this needs root on such a kernel"
	run -253 copy/scripts/insmod-sep
	expect_output "without support for modules" "through the kernel's perf"
	run -125 copy/scripts/build-driver -ni
	expect_output "without support for modules"
}

@test "boot-script refuses two actions, and a folder without our scripts" {
	run -1 copy/scripts/boot-script -i -u
	run -1 copy/scripts/boot-script -q -g vtune
	expect_output "imply -i"
	run -101 copy/scripts/boot-script -d bin
	cp -r copy/scripts '50%'
	run -101 copy/scripts/boot-script --driver-directory='50%'
}

# apt_fake PACKAGE...: those are not installed, and apt knows no package until it has updated.
apt_fake() {
	grep -oE '[a-z][a-z0-9+-]+' copy/scripts/install-deps | grep -vxF "$(printf '%s\n' "$@" -)" |
		sed 's/.*/installed & /' >installed
	program_make bin/dpkg-query 'cat "$TMPDIR/installed"'
	program_make bin/sudo 'exec "$@"'
	program_make bin/apt-get 'echo "$*" >>"$TMPDIR/apt"
		case $* in *update) touch "$TMPDIR/lists"; exit 100 ;; esac
		test -e "$TMPDIR/lists" -a ! -e "$TMPDIR/offline"'
	PATH=$PWD/bin:$PATH
}

@test "install-deps leaves apt alone when nothing is missing" {
	apt_fake bats
	run copy/scripts/install-deps build
	expect_status 0
	[[ ! -e apt ]]
}

@test "install-deps installs only what is missing, in spite of a broken source" {
	apt_fake bats libzstd-dev
	run copy/scripts/install-deps build test
	expect_status 0
	[[ $(tail -n 1 apt) == *" --no-remove libzstd-dev bats" ]]

	touch offline
	run copy/scripts/install-deps test
	expect_status 1
	expect_output "apt-get install libzstd-dev bats"
}

@test "make names a missing library and the command that installs it" {
	mkdir include
	echo '#error absent' >include/zstd.h
	run env -u MAKEFLAGS make -C "$ROOT" BUILD="$PWD/out" CPPFLAGS="-I$PWD/include"
	expect_status 2
	expect_output "names: libzstd-dev" "scripts/install-deps build"
	refute_output "error:"
}
