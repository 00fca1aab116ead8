# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# The service that loads the modules at boot, for each kind of init.

SERVICE=sep-driver

# A unit and a script each have their own escapes, and systemd has none for a program's path.
is_quotable() {
	case $1 in *[\"\'\\%\$\`]* | *[[:cntrl:]]*) return 1 ;; esac
}

# unit_print FOLDER OPTIONS: the scripts are in FOLDER, and the options are for insmod-sep.
unit_print() {
	cat <<END
[Unit]
Description=Drivers of the profiler sep
Documentation=man:insmod-sep(8) man:sep-boot-script(8)
ConditionVirtualization=!container
After=dkms.service
RequiresMountsFor="$1"

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStartPre="$1/build-driver" -ni --exit-if-driver-exists
ExecStart="$1/insmod-sep" -r${2:+ $2}
ExecStop="$1/rmmod-sep"

[Install]
WantedBy=multi-user.target
END
}

# init_script_print FOLDER OPTIONS
init_script_print() {
	cat <<END
### BEGIN INIT INFO
# Provides:          $SERVICE
# Required-Start:    \$remote_fs
# Required-Stop:     \$remote_fs
# Default-Start:     2 3 4 5
# Default-Stop:      0 1 6
# Short-Description: Drivers of the profiler sep
### END INIT INFO

case \$1 in
start | restart | force-reload)
	"$1/build-driver" -ni --exit-if-driver-exists && "$1/insmod-sep" -r $2 ;;
stop) "$1/rmmod-sep" ;;
status) "$1/insmod-sep" -q || exit 3 ;;
*) echo "Usage: \$0 start|stop|restart|status" >&2 && exit 2 ;;
esac
END
}
