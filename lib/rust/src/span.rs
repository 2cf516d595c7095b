// SPDX-License-Identifier: MIT
//! Measuring one execution, and reading the result.

use crate::handle::Handle;
use crate::{ffi, probes, Flags};
use std::rc::Rc;
use std::{fmt, ptr};

/// The readings of one execution, from [`Session::span`](crate::Session::span).
///
/// It has results from [`RunningSpan::end`] until it is begun again. They have the probes' own cost
/// subtracted, so they can be negative.
#[repr(C)] // With the readings first, the probes need no arithmetic to find them.
pub struct Span {
    readings: ffi::Span,
    has_ended: bool,
    handle: Rc<Handle>,
}

impl Span {
    pub(crate) fn new(handle: Rc<Handle>) -> Self {
        let readings = ffi::Span {
            session: ptr::null(),
            readings: [0; 7 + 2 * ffi::MAX_COUNTERS],
        };
        Self {
            readings,
            has_ended: false,
            handle,
        }
    }

    /// Starts measuring, and forgets the last results.
    #[inline(always)]
    pub fn begin(&mut self) -> RunningSpan<'_> {
        self.has_ended = false;
        // SAFETY: the span keeps its session open.
        unsafe { probes::begin(self.handle.pmu, &mut self.readings) };
        RunningSpan { span: self }
    }

    /// The count of the event that has this index in [`Session::events`](crate::Session::events).
    /// It is `None` if the backend does not count that event, or the flags leave no counts.
    pub fn count(&self, event: usize) -> Option<i64> {
        let event = event.try_into().ok()?;
        // SAFETY: the span keeps its session open, and the library accepts any event's number.
        known(unsafe { ffi::rawpmu_count(self.handle.pmu, self.ended(), event) })
    }

    /// The length in nanoseconds. A disturbed span still has one.
    pub fn ns(&self) -> Option<i64> {
        // SAFETY: the span keeps its session open.
        known(unsafe { ffi::rawpmu_ns(self.handle.pmu, self.ended()) })
    }

    /// The length in TSC ticks.
    pub fn ticks(&self) -> Option<i64> {
        // SAFETY: the span keeps its session open.
        known(unsafe { ffi::rawpmu_ticks(self.handle.pmu, self.ended()) })
    }

    /// What disturbed the span. A span with no results is [`Flags::INVALID`].
    pub fn flags(&self) -> Flags {
        // SAFETY: the span keeps its session open.
        Flags(unsafe { ffi::rawpmu_flags(self.handle.pmu, self.ended()) })
    }

    /// The library takes NULL for a span that has no results.
    fn ended(&self) -> *const ffi::Span {
        if self.has_ended {
            &self.readings
        } else {
            ptr::null()
        }
    }
}

fn known(count: i64) -> Option<i64> {
    (count != ffi::NO_COUNT).then_some(count)
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Span")
            .field("ns", &self.ns())
            .field("flags", &self.flags())
            .finish_non_exhaustive()
    }
}

/// A span that has begun. If this is dropped, as by a panic, the span is left with no results.
#[derive(Debug)]
#[must_use = "the span has no results unless end() is called"]
pub struct RunningSpan<'a> {
    span: &'a mut Span,
}

impl RunningSpan<'_> {
    /// Stops measuring.
    #[inline(always)]
    pub fn end(self) {
        // SAFETY: the span was begun on this thread, and keeps its session open.
        unsafe { probes::end(&mut self.span.readings) };
        // SAFETY: it is a field of a live span. A plain store could be moved before the probe.
        unsafe { ptr::write_volatile(&mut self.span.has_ended, true) };
    }
}
