// SPDX-License-Identifier: MIT
//! What the crate uses of rawpmu.h. header_test.rs compares the two.

use std::ffi::CStr;
use std::os::raw::{c_char, c_int, c_uint};

pub const MAX_COUNTERS: usize = 24;
pub const MAX_VALUES: usize = 4;
pub const NO_COUNT: i64 = i64::MIN;
pub const REGION_TSC_MARKS: c_uint = 0x1;
pub const REGION_OFF: c_uint = 0x2;
pub const REGION_SAMPLE_BY_TAG: c_uint = 0x4;
/// Where a region holds its open pass's values. C programs compile this in too, so it cannot move.
pub const VALUES_OFFSET: usize = 0x10408;
pub const EEXIST: c_int = 17;
pub const EINVAL: c_int = 22;

#[repr(C)]
pub struct Session([u8; 0]);

#[repr(C)]
pub struct Region([u8; 0]);

#[repr(C)]
pub struct Opts {
    pub size: usize,
    pub backend: *const c_char,
    pub metrics: *const c_char,
    pub pin: c_int,
    pub cpu: c_int,
    pub fence: c_uint,
    pub flags: c_uint,
}

#[repr(C)]
pub struct RegionOpts {
    pub size: usize,
    pub flags: c_uint,
    pub one_in: c_uint,
    pub ring_bytes: usize,
    pub threshold_ns: u64,
    pub values: *const c_char,
    pub counters_per_pass: c_uint,
    /// A later library may have a member here, so these bytes must be zero.
    pub padding: c_uint,
}

#[repr(C)]
pub struct Error {
    pub code: c_int,
    pub text: [c_char; 1020],
}

#[repr(C)]
pub struct Span {
    pub session: *const Session,
    pub readings: [u64; 7 + 2 * MAX_COUNTERS],
}

// The probes that run inside the measured window are in probes.rs.
extern "C" {
    pub fn rawpmu_open(events: *const c_char, opts: *const Opts, error: *mut Error)
        -> *mut Session;
    pub fn rawpmu_close(pmu: *mut Session);
    pub fn rawpmu_backend(pmu: *const Session) -> *const c_char;
    pub fn rawpmu_notes(pmu: *const Session) -> *const c_char;
    pub fn rawpmu_flags_known(pmu: *const Session) -> c_uint;
    pub fn rawpmu_event_count(pmu: *const Session) -> c_uint;
    pub fn rawpmu_event_name(pmu: *const Session, event: c_uint) -> *const c_char;
    pub fn rawpmu_flags(pmu: *const Session, span: *const Span) -> c_uint;
    pub fn rawpmu_count(pmu: *const Session, span: *const Span, event: c_uint) -> i64;
    pub fn rawpmu_ticks(pmu: *const Session, span: *const Span) -> i64;
    pub fn rawpmu_ns(pmu: *const Session, span: *const Span) -> i64;
    pub fn rawpmu_region_with(
        pmu: *mut Session,
        name: *const c_char,
        stages: *const c_char,
        opts: *const RegionOpts,
        error: *mut Error,
    ) -> *mut Region;
    pub fn rawpmu_cancel(region: *mut Region);
}

/// Copies a string of the library's, which a later call may change or free.
///
/// # Safety
///
/// `text` must point to a C string.
pub unsafe fn copy_text(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}
