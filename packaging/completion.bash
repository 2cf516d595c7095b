# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The words come from the command itself, so they are always its own.

# The names in one array of `rawpmu list --json`.
_rawpmu_names() {
	"$1" list --json 2>/dev/null |
		sed -n "/^      \"\($2\)\": \[/,/^      \]/s/^          \"name\": \"\([[:alnum:]_.@-]*\)\",\$/\1/p"
}

_rawpmu() {
	local word=$2 before='' words
	if ((COMP_CWORD == 1)); then
		words=$("$1" --help | awk '/^  / { print $1 }')
	elif [[ $3 == -e || $3 == --event || $3 == -M || $3 == --metrics ]]; then
		before=${word%"${word##*,}"}
		word=${word##*,}
		if [[ $3 == -e || $3 == --event ]]; then
			words=$(_rawpmu_names "$1" 'events\|presets')
		else
			words=$(_rawpmu_names "$1" metrics)
		fi
	elif [[ $word == -* ]]; then
		words="--help $("$1" help "${COMP_WORDS[1]}" 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')"
	fi
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "${words:-}" -- "$word" | sort -u)
}

complete -o default -F _rawpmu rawpmu
