# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154
# Makes a kit, which builds and loads the modules away from the checkout.

KIT_FILES='insmod-sep rmmod-sep build-driver boot-script common.sh modules.sh headers.sh signing.sh
	kit.sh service.sh'

source_root=$checkout
! is_kit || source_root=$scripts/src

sources_require() {
	[ -f "$source_root/Kbuild" ] || die 100 "the modules' sources are not in $source_root." \
		"Install the package sep-dkms, or run this from sep's source."
}

sources_list() {
	(cd "$source_root" && find Kbuild VERSION driver pax -type f ! -name '.*' | sort)
}

# file_put SOURCE FOLDER MODE: a reader sees the old file or the new one, never a part.
file_put() {
	target=$2/${1##*/}
	cmp -s "$1" "$target" || { install -D -m "$3" "$1" "$target.$$" && mv -f "$target.$$" "$target"; }
}

# Intel's kit has scripts of the same names.
is_our_script() {
	grep -qsE 'source=scripts/|^# shellcheck shell=sh' "$1"
}

kit_check() {
	for name in $KIT_FILES; do
		[ ! -e "$1/$name" ] || is_our_script "$1/$name" ||
			die 101 "$1/$name is not ours; it may be from Intel's kit." "Choose another folder."
	done
	[ ! -e "$1/src" ] || [ -e "$1/kit.sh" ] ||
		die 101 "$1/src is not ours." "Choose another folder."
}

kit_scripts_put() {
	for name in $KIT_FILES; do
		case $name in *.sh) mode=644 ;; *) mode=755 ;; esac
		file_put "$scripts/$name" "$1" $mode || return
	done
	install -d "$1/modules"
}

# Kbuild compiles every file that it finds, so none of an older release may stay.
kit_sources_put() {
	sources_require
	[ "$(readlink -f "$1")" != "$(readlink -f "$source_root")" ] || return 0
	rm -rf "$1/driver" "$1/pax"
	sources_list | while read -r file; do
		install -D -m 644 "$source_root/$file" "$1/$file" || exit
	done
}
