# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for sep. The words come from the program's own help, so they are never out of date.

_sep_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }

_sep_commands() { "$1" help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'; }

# The last event of a list is completed.
_sep_events() {
	local before=${cur%"${cur##*,}"}
	mapfile -t COMPREPLY < <("$1" list --format csv 2>/dev/null |
		before=$before start=${cur##*,} awk -F, 'NR > 1 && index(tolower($1), tolower(ENVIRON["start"])) == 1 {
				print ENVIRON["before"] $1 }')
}

# An option that takes one of a few words lists them when it is given another.
_sep_choices() {
	_sep_offer "$("$1" "$2" "$3" '?' --help 2>&1 | sed -n 's/,\| or\b//g; s/^ *Choose \(.*\)\.$/\1/p')"
}

_sep() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split
	_init_completion -s || return
	local program=${words[0]} command=${words[1]} i

	if ((cword == 1)) || [[ $command == help ]]; then
		_sep_offer "$(_sep_commands "$program")"
		return
	fi
	for ((i = 2; i < cword; i++)); do
		[[ ${words[i]} != -- ]] || { _command_offset $((i + 1)); return; }
	done
	case $command:$prev in
	record:-e | record:--event | stat:-e | stat:--event | top:-e | top:--event)
		_sep_events "$program"
		;;
	*:--backend | *:--format | *:--by | *:-b | *:-f | *:--stacks | *:--to | *:--syntax | *:--preset)
		_sep_choices "$program" "$command" "$prev"
		;;
	*:-o | *:--output | *:--event-file | *:--debug-dir | *:--source-dir) _filedir ;;
	*)
		if [[ $cur == -* ]]; then
			_sep_offer "$("$program" help "$command" 2>/dev/null | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')"
			return
		fi
		case $command in
		report | view | annotate | diff | dump | export | info | seal) _filedir tb ;;
		ctl) _sep_offer 'status pause resume mark snapshot stop' ;;
		record | stat | bandwidth) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
		esac
		;;
	esac
}

complete -F _sep sep
