# SPDX-License-Identifier: MIT
# Prints what the guest's report shows to be wrong: records of /dev/kmsg at warning level or worse,
# and the taints that a WARN, an oops or a lockup leaves even during boot.

# Said of any module from outside the tree, or by the module when it refuses to load.
/;rawpmu: (loading out-of-tree|module verification failed|not loaded: )/ { next }
# Said of a program's own bad request, or of one whose CPU went offline.
/attempted to duplicate a private mapping|;__vm_enough_memory: |no longer affine to cpu/ { next }
# Said because emulation is slow.
/;(hrtimer: interrupt took|CE: .* increased min_delta|sched: .* throttling|sched: DL replenish|clocksource: Long readout)/ { next }

# The level is the low three bits of the first field.
/^[0-9]+,/ && $1 % 8 <= 4 {
	sub(/^[^;]*;/, "")
	print "kernel: " $0
}

function has_bit(value, bit) {
	return int(value / 2 ^ bit) % 2
}

/^tainted / && (has_bit($2, 5) || has_bit($2, 7) || has_bit($2, 9) || has_bit($2, 14)) {
	print "kernel: tainted by a warning, an oops, a bad page or a lockup (" $2 ")"
}
