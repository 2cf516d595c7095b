// SPDX-License-Identifier: MIT
//! The calls that go around the measured code.
//!
//! The library subtracts the cost of a C call: one instruction for each argument, and a direct
//! `call`. rustc would call through the global offset table instead. That is an indirect branch,
//! which a cold path mispredicts, and the address may take an instruction of its own to load. So
//! the calls are written out. Each overwrites the argument registers, which makes the compiler
//! spend one instruction on each argument of the next, wherever it keeps them.
//!
//! # Safety
//!
//! Every session and region must be open, though a region may be NULL. Every span must be writable.

use crate::ffi::{self, Region, Session, Span};
use std::arch::asm;

#[inline(always)]
pub unsafe fn begin(pmu: *const Session, span: *mut Span) {
    unsafe { asm!("call rawpmu_begin@PLT", in("rdi") pmu, in("rsi") span, clobber_abi("C")) }
}

/// The session comes from the span, where `begin` left it. It is then one load away in any caller.
#[inline(always)]
pub unsafe fn end(span: *mut Span) {
    unsafe { asm!("mov rdi, [rsi]", "call rawpmu_end@PLT", in("rsi") span, clobber_abi("C")) }
}

#[inline(always)]
pub unsafe fn enter(region: *mut Region) {
    unsafe { asm!("call rawpmu_enter@PLT", in("rdi") region, clobber_abi("C")) }
}

#[inline(always)]
pub unsafe fn mark(region: *mut Region) {
    unsafe { asm!("call rawpmu_mark@PLT", in("rdi") region, clobber_abi("C")) }
}

#[inline(always)]
pub unsafe fn leave(region: *mut Region, tag: u64) {
    unsafe { asm!("call rawpmu_leave@PLT", in("rdi") region, in("rsi") tag, clobber_abi("C")) }
}

#[inline(always)]
pub unsafe fn arrived(region: *mut Region, unix_ns: i64) {
    unsafe {
        asm!("call rawpmu_arrived@PLT", in("rdi") region, in("rsi") unix_ns, clobber_abi("C"))
    }
}

/// The store that C's inline `rawpmu_set` makes. A call would add three times as much to the pass.
#[inline(always)]
pub unsafe fn set(region: *mut Region, index: usize, value: i64) {
    if index < ffi::MAX_VALUES && !region.is_null() {
        unsafe {
            let values = region.cast::<u8>().add(ffi::VALUES_OFFSET).cast::<i64>();
            values.add(index).write_volatile(value);
        }
    }
}
