// SPDX-License-Identifier: MIT
//! Regions, and the guard of a pass.

use crate::error::{c_string, non_null};
use crate::handle::Handle;
use crate::{ffi, probes, Error};
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

/// A hot path, each pass of which is recorded for the `rawpmu` command. It comes from
/// [`Session::region`](crate::Session::region).
#[derive(Debug)]
pub struct Region {
    /// NULL if the region is disabled. Otherwise `handle` keeps it open.
    region: *mut ffi::Region,
    handle: Option<Rc<Handle>>,
}

impl Region {
    /// A region whose probes do nothing, for a program that goes on when it cannot measure.
    pub fn disabled() -> Self {
        Self {
            region: ptr::null_mut(),
            handle: None,
        }
    }

    /// Starts a pass. The pass borrows the region, so two cannot overlap:
    ///
    /// ```compile_fail,E0499
    /// let mut region = rawpmu::Region::disabled();
    /// let first = region.enter();
    /// region.enter().leave(2);
    /// first.leave(1);
    /// ```
    #[inline(always)]
    pub fn enter(&mut self) -> Pass<'_> {
        let region = self.region;
        // SAFETY: the region is open or NULL.
        unsafe { probes::enter(region) };
        Pass {
            region,
            borrow: PhantomData,
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(handle) = &self.handle {
            handle.regions_in_use.borrow_mut().remove(&self.region);
        }
    }
}

/// The guard of an open pass, which [`leave`](Self::leave) records.
///
/// If it is dropped instead, as by a panic or `?`, the pass is not recorded, and the `rawpmu`
/// command counts it as abandoned.
// Recording on drop would have to ask whether the thread is panicking, inside the measured window.
#[derive(Debug)]
#[must_use = "the pass is not recorded unless leave() is called"]
pub struct Pass<'a> {
    /// A copy, so that a probe needs one instruction to fetch it. `borrow` keeps it open or NULL.
    region: *mut ffi::Region,
    borrow: PhantomData<&'a mut Region>,
}

impl Pass<'_> {
    /// Ends a stage and starts the next. A pass with too few marks or too many is flagged invalid.
    #[inline(always)]
    pub fn mark(&self) {
        // SAFETY: the region is open or NULL.
        unsafe { probes::mark(self.region) }
    }

    /// Sets the value that is number `index`, from 0, in [`RegionBuilder::values`]. One that is not
    /// set is unknown, and so is `i64::MIN`. Does nothing if the region has no such value.
    #[inline(always)]
    pub fn set(&self, index: usize, value: i64) {
        // SAFETY: the region is open or NULL.
        unsafe { probes::set(self.region, index, value) }
    }

    /// Says when the pass's message arrived or was due, in nanoseconds on `CLOCK_REALTIME`.
    #[inline(always)]
    pub fn arrived(&self, unix_ns: i64) {
        // SAFETY: the region is open or NULL.
        unsafe { probes::arrived(self.region, unix_ns) }
    }

    /// Ends the pass and records it with `tag`, which is any number, such as an order's ID.
    #[inline(always)]
    pub fn leave(self, tag: u64) {
        // SAFETY: the region is open or NULL.
        unsafe { probes::leave(ManuallyDrop::new(self).region, tag) }
    }

    /// Ends the pass without recording it, or counting it as abandoned.
    #[inline(always)]
    pub fn cancel(self) {
        // SAFETY: the region is open or NULL.
        unsafe { ffi::rawpmu_cancel(ManuallyDrop::new(self).region) }
    }
}

impl Drop for Pass<'_> {
    // Inlined, so that the guard need not be in memory for the sake of unwinding.
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the region is open or NULL.
        unsafe { abandon(self.region) }
    }
}

/// Entering counts the open pass as abandoned. Cancelling then leaves none open.
#[cold]
unsafe fn abandon(region: *mut ffi::Region) {
    unsafe {
        probes::enter(region);
        ffi::rawpmu_cancel(region);
    }
}

/// A region's options, from [`Session::region`](crate::Session::region).
#[derive(Clone, Debug)]
#[must_use = "there is no region until open() is called"]
pub struct RegionBuilder<'a> {
    handle: &'a Rc<Handle>,
    name: &'a str,
    stages: &'a str,
    values: &'a str,
    tsc_marks: bool,
    off: bool,
    sample_by_tag: bool,
    one_in: u32,
    counters_per_pass: u32,
    ring_bytes: usize,
    threshold: Duration,
}

impl<'a> RegionBuilder<'a> {
    pub(crate) fn new(handle: &'a Rc<Handle>, name: &'a str) -> Self {
        Self {
            handle,
            name,
            stages: "",
            values: "",
            tsc_marks: false,
            off: false,
            sample_by_tag: false,
            one_in: 0,
            counters_per_pass: 0,
            ring_bytes: 0,
            threshold: Duration::ZERO,
        }
    }

    /// The names of up to 32 stages, such as `"decode,match,send"`.
    pub fn stages(self, stages: &'a str) -> Self {
        Self { stages, ..self }
    }

    /// The names of up to four values for [`Pass::set`], such as `"type,quantity"`.
    pub fn values(self, values: &'a str) -> Self {
        Self { values, ..self }
    }

    /// Whether marks read only the TSC, so that there are counts only for the whole pass.
    pub fn tsc_marks(self, tsc_marks: bool) -> Self {
        Self { tsc_marks, ..self }
    }

    /// Whether the region records nothing until `rawpmu ctl` says so.
    pub fn off(self, off: bool) -> Self {
        Self { off, ..self }
    }

    /// Records one pass in this many, at jittered intervals.
    pub fn one_in(self, one_in: u32) -> Self {
        Self { one_in, ..self }
    }

    /// Whether [`one_in`](Self::one_in) keeps the same tags in every region.
    pub fn sample_by_tag(self, sample_by_tag: bool) -> Self {
        Self {
            sample_by_tag,
            ..self
        }
    }

    /// Has each pass read the first event and random others, so many in all.
    pub fn counters_per_pass(self, counters_per_pass: u32) -> Self {
        Self {
            counters_per_pass,
            ..self
        }
    }

    /// The room for the latest passes: from 64 KiB to 4 GiB, and 16 MiB by default.
    pub fn ring_bytes(self, ring_bytes: usize) -> Self {
        Self { ring_bytes, ..self }
    }

    /// A pass that takes longer fires the USDT probe `rawpmu:slow_pass`. Zero means never.
    pub fn threshold(self, threshold: Duration) -> Self {
        Self { threshold, ..self }
    }

    /// Makes the region and its ring, and calibrates its probes, which takes some milliseconds.
    ///
    /// It fails while the session has another `Region` of this name. Once that has been dropped,
    /// the name gives the same region again, with its first options.
    pub fn open(self) -> Result<Region, Error> {
        let name = c_string("name", self.name)?;
        let stages = c_string("stages", self.stages)?;
        let values = c_string("values", self.values)?;
        let flag = |wanted, flag| if wanted { flag } else { 0 };
        let opts = ffi::RegionOpts {
            size: mem::size_of::<ffi::RegionOpts>(),
            flags: flag(self.tsc_marks, ffi::REGION_TSC_MARKS)
                | flag(self.off, ffi::REGION_OFF)
                | flag(self.sample_by_tag, ffi::REGION_SAMPLE_BY_TAG),
            one_in: self.one_in,
            ring_bytes: self.ring_bytes,
            // No pass takes 584 years, so a longer threshold is as good as none.
            threshold_ns: self.threshold.as_nanos().try_into().unwrap_or(0),
            values: values.as_ptr(),
            counters_per_pass: self.counters_per_pass,
            padding: 0,
        };
        // SAFETY: the session is open, the strings outlive the call, and the library copies them.
        let region = non_null(|error| unsafe {
            ffi::rawpmu_region_with(
                self.handle.pmu,
                name.as_ptr(),
                stages.as_ptr(),
                &opts,
                error,
            )
        })?;
        // Through two `Region`s, one guard could end another's pass.
        if !self.handle.regions_in_use.borrow_mut().insert(region) {
            let text = format!("region '{}' is open already", self.name);
            return Err(Error::new(ffi::EEXIST, text));
        }
        Ok(Region {
            region,
            handle: Some(Rc::clone(self.handle)),
        })
    }
}
