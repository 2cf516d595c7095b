// SPDX-License-Identifier: MIT
//! The library's session, which a `Session` shares with its spans and regions.

use crate::ffi;
use std::cell::RefCell;
use std::collections::HashSet;

/// It is always in an `Rc`, which keeps its holders on one thread, and `pmu` open for all of them.
#[derive(Debug)]
pub(crate) struct Handle {
    pub pmu: *mut ffi::Session,
    /// The library's regions for which a `Region` exists.
    pub regions_in_use: RefCell<HashSet<*mut ffi::Region>>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the last holder of the session, or of any of its regions, has gone.
        unsafe { ffi::rawpmu_close(self.pmu) }
    }
}
