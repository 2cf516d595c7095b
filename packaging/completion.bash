# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The build appends two arrays, made from the commands' tables of options. _rawpmu_flags has each
# command's flags, and _rawpmu_values says which flags take events and which take metrics.
declare -gA _rawpmu_flags _rawpmu_values

# Prints the names of this host's events and presets, or of its metrics.
_rawpmu_names() {
	local arrays=${2/events/events\\|presets}
	"$1" list --json 2>/dev/null |
		sed -n "/^      \"\($arrays\)\": \[/,/^      \]/s/^          \"name\": \"\([[:alnum:]_.@-]*\)\",\$/\1/p"
}

_rawpmu() {
	local command=${COMP_WORDS[1]:-help} word=$2 before='' words=''
	local values=${_rawpmu_values["$command $3"]:-}
	if ((COMP_CWORD == 1)); then
		words=${!_rawpmu_flags[*]}
	elif [[ $values ]]; then
		before=${word%"${word##*,}"}
		word=${word##*,}
		words=$(_rawpmu_names "$1" "$values")
	elif [[ $word == -* ]]; then
		words=${_rawpmu_flags[$command]:---help}
	fi
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "$word" | sort -u)
}

complete -o default -F _rawpmu rawpmu

