// SPDX-License-Identifier: MIT
//! Opening a session, and what it says about itself.

use crate::error::{c_string, non_null};
use crate::handle::Handle;
use crate::{ffi, Error, Flags, RegionBuilder, Span};
use std::os::raw::c_int;
use std::rc::Rc;
use std::{mem, ptr};

/// How the probes keep the measured code from overlapping their reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fence {
    /// Earlier instructions finish first, though their stores may not.
    #[default]
    Lfence,
    /// The cheapest, but the CPU may move work across a probe.
    None,
    /// `cpuid`, which also waits for stores.
    Serialize,
}

/// A set of running counters, for the thread that opened it.
///
/// The counters stop once the session and all its spans and regions have been dropped.
#[derive(Debug)]
pub struct Session {
    handle: Rc<Handle>,
}

impl Session {
    /// Opens a session with the default options. `events` is a list such as `"cycles,instructions"`.
    pub fn open(events: &str) -> Result<Self, Error> {
        Self::builder().events(events).open()
    }

    /// Starts choosing a session's options.
    pub fn builder<'a>() -> SessionBuilder<'a> {
        SessionBuilder {
            events: None,
            backend: None,
            cpu: None,
            fence: Fence::default(),
        }
    }

    /// Makes a span, which can measure any number of executions, one after another.
    pub fn span(&self) -> Span {
        Span::new(Rc::clone(&self.handle))
    }

    /// Starts choosing the options of the region called `name`.
    pub fn region<'a>(&'a self, name: &'a str) -> RegionBuilder<'a> {
        RegionBuilder::new(&self.handle, name)
    }

    /// The backend in use: `"module"`, `"perf"` or `"time"`. With the last, every count is `None`.
    pub fn backend(&self) -> String {
        // SAFETY: the session is open.
        unsafe { ffi::copy_text(ffi::rawpmu_backend(self.handle.pmu)) }
    }

    /// The events' names. A name's index is the event's number for [`Span::count`].
    pub fn events(&self) -> Vec<String> {
        let pmu = self.handle.pmu;
        // SAFETY: the session is open, and each name is copied before any probe can change it.
        unsafe {
            (0..ffi::rawpmu_event_count(pmu))
                .map(|event| ffi::copy_text(ffi::rawpmu_event_name(pmu, event)))
                .collect()
        }
    }

    /// What a reader of the results should be told, such as why a better backend was passed over.
    /// Each note is a line.
    pub fn notes(&self) -> String {
        // SAFETY: the session is open.
        unsafe { ffi::copy_text(ffi::rawpmu_notes(self.handle.pmu)) }
    }

    /// The disturbances that the backend can detect.
    pub fn flags_known(&self) -> Flags {
        // SAFETY: the session is open.
        Flags(unsafe { ffi::rawpmu_flags_known(self.handle.pmu) })
    }
}

/// A session's options, from [`Session::builder`].
#[derive(Clone, Debug)]
#[must_use = "nothing is counted until open() is called"]
pub struct SessionBuilder<'a> {
    events: Option<&'a str>,
    backend: Option<&'a str>,
    cpu: Option<usize>,
    fence: Fence,
}

impl<'a> SessionBuilder<'a> {
    /// A list such as `"cycles,instructions"`. Without it `RAWPMU_EVENTS` chooses, as
    /// `rawpmu record -e` does, and failing that the preset `@default`.
    pub fn events(mut self, events: &'a str) -> Self {
        self.events = Some(events);
        self
    }

    /// Uses `"module"`, `"perf"` or `"time"`, or fails. The default is the first that works.
    pub fn backend(mut self, backend: &'a str) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Pins the calling thread to `cpu`, and leaves it pinned.
    pub fn pin(mut self, cpu: usize) -> Self {
        self.cpu = Some(cpu);
        self
    }

    /// Chooses the probes' fence.
    pub fn fence(mut self, fence: Fence) -> Self {
        self.fence = fence;
        self
    }

    /// Starts counting for the calling thread, and calibrates the probes.
    pub fn open(self) -> Result<Session, Error> {
        let events = self
            .events
            .map(|list| c_string("events", list))
            .transpose()?;
        let backend = self
            .backend
            .map(|name| c_string("backend", name))
            .transpose()?;
        let cpu = self.cpu.unwrap_or(0);
        let opts = ffi::Opts {
            size: mem::size_of::<ffi::Opts>(),
            backend: backend.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
            metrics: ptr::null(),
            pin: self.cpu.is_some().into(),
            cpu: c_int::try_from(cpu)
                .map_err(|_| Error::new(ffi::EINVAL, format!("there is no CPU {cpu}")))?,
            fence: self.fence as _,
            flags: 0,
        };
        let events = events.as_ref().map_or(ptr::null(), |list| list.as_ptr());
        // SAFETY: the strings outlive the call, and the library keeps none of them.
        let pmu = non_null(|error| unsafe { ffi::rawpmu_open(events, &opts, error) })?;
        Ok(Session {
            handle: Rc::new(Handle {
                pmu,
                regions_in_use: Default::default(),
            }),
        })
    }
}
