# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154
# For build-driver: signs modules with $sign_key and $sign_cert.

# dkms_setting NAME: the last that DKMS's files give, which are shell scripts that we do not run.
dkms_setting() {
	cat /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf 2>/dev/null |
		sed -n "s/^[[:space:]]*$1=[\"']\{0,1\}\([^\"'#]*[^\"'# ]\).*/\1/p" | tail -n 1 |
		sed "s/\${\{0,1\}kernelver}\{0,1\}/$release/g"
}

# key_try KEY CERTIFICATE
key_try() {
	[ -r "$1" ] && [ -r "$2" ] && sign_key=$1 sign_cert=$2
}

# Without a given key it takes DKMS's, which Ubuntu keeps in a place of its own, or leaves none.
key_choose() {
	if [ -z "$sign_key$sign_cert" ]; then
		[ -z "$(config_get MODULE_SIG)" ] || [ ! -x "$headers/scripts/sign-file" ] ||
			key_try "$(dkms_setting mok_signing_key)" "$(dkms_setting mok_certificate)" ||
			key_try /var/lib/shim-signed/mok/MOK.priv /var/lib/shim-signed/mok/MOK.der ||
			key_try /var/lib/dkms/mok.key /var/lib/dkms/mok.pub || true
		return
	fi
	[ "${sign_key:+$sign_cert}" ] || bad_usage "--sign-key and --sign-cert go together"
	for file in "$sign_key" "$sign_cert"; do
		[ -r "$file" ] || [ -z "${file##pkcs11:*}" ] ||
			die 100 "cannot read '$file' to sign with." "Check the path, or use sudo."
	done
	[ -x "$headers/scripts/sign-file" ] || die 126 "$headers has no scripts/sign-file to sign with." \
		"A kernel without CONFIG_MODULE_SIG needs no signature: leave out --sign-key."
}

module_sign() {
	[ "$sign_key" ] || return 0
	hash=$(config_get MODULE_SIG_HASH)
	"$headers/scripts/sign-file" "${hash:-sha256}" "$sign_key" "$sign_cert" "$1"
}
