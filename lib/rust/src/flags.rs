// SPDX-License-Identifier: MIT
//! What disturbed a span.

use std::fmt;
use std::ops::BitOr;

/// A set of disturbances. One that is not among [`Session::flags_known`] may have happened without
/// being flagged.
///
/// [`Session::flags_known`]: crate::Session::flags_known
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u32);

impl Flags {
    /// An interrupt or an NMI came.
    pub const INTERRUPTED: Self = Self(0x01);
    /// The span took a page fault.
    pub const FAULTED: Self = Self(0x02);
    /// The thread was switched out. On the perf backend, there are then no counts.
    pub const PREEMPTED: Self = Self(0x04);
    /// Not all of the span ran on the session's CPU. There are no counts.
    pub const MIGRATED: Self = Self(0x08);
    /// A counter may have gone all the way round. There are no counts.
    pub const TOO_LONG: Self = Self(0x10);
    /// The span has not ended, or the counters were not the session's. There are no counts.
    pub const INVALID: Self = Self(0x20);

    /// Whether no flag is set.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether every flag of `other` is set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The flags as the C API has them.
    pub fn bits(self) -> u32 {
        self.0
    }
}

pub(crate) const NAMES: [(Flags, &str); 6] = [
    (Flags::INTERRUPTED, "INTERRUPTED"),
    (Flags::FAULTED, "FAULTED"),
    (Flags::PREEMPTED, "PREEMPTED"),
    (Flags::MIGRATED, "MIGRATED"),
    (Flags::TOO_LONG, "TOO_LONG"),
    (Flags::INVALID, "INVALID"),
];

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = f.debug_set();
        let mut unnamed = self.0;
        for (flag, name) in NAMES.iter().filter(|(flag, _)| self.contains(*flag)) {
            set.entry(&format_args!("{name}"));
            unnamed &= !flag.0;
        }
        if unnamed != 0 {
            set.entry(&format_args!("{unnamed:#x}"));
        }
        set.finish()
    }
}
