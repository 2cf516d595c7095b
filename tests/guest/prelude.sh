# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# What every script that a guest is fed starts with. Tests wait for events with these, never for time.

# A copy in the guest's memory starts quickly, and never waits for the host to read a page.
[ -d /opt/tested ] || { mkdir -p /opt/tested && cp "$BUILD/rawpmu" /opt/tested; }
export PATH="/opt/tested:$PATH"

# await COMMAND...   Returns when it succeeds. The lab's own timeout ends a wait that is in vain.
await() {
	until "$@" >/dev/null 2>&1; do sleep 0.05; done
}

cpu_1_is_claimed() {
	grep -q 1 /sys/class/misc/rawpmu/claimed_cpus
}

cpu_1_is_free() {
	! cpu_1_is_claimed
}

# is_pausing PID   Whether it is in poll, nanosleep or sigtimedwait, as rawpmu is once it has set up.
is_pausing() {
	read -r call _ <"/proc/$1/syscall"
	case $call in
	7 | 35 | 128 | 230 | 271) ;;
	*) false ;;
	esac
}
