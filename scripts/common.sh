# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the variables are for the scripts that source this
# Shared by the build and lab scripts.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${RAWPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rawpmu}
lab_root=$cache/lab/root
debian_suite=trixie

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${die_status:-1}"
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this step needs root, and sudo is missing: $*"
	fi
}

# Holds the named lock in the cache until the calling shell exits.
lock() {
	local fd
	mkdir -p "$cache"
	exec {fd}>"$cache/$1.lock"
	flock "$fd"
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "failed; the whole log is in $log"
}
