// SPDX-License-Identifier: MIT
//! Hardware counters for one execution of a hot path. See `docs/rust.md`.
//!
//! A [`Session`] is a set of running counters. A [`Span`] measures one execution with them, and
//! leaves the result with the caller. A [`Region`] records each of its executions, called passes,
//! for the `rawpmu` command.
//!
//! Build with optimisation, or the code that joins the probes is counted with yours.
//!
//! # Threads
//!
//! A session counts for the thread that opened it, so open one in each thread that measures:
//!
//! ```no_run
//! std::thread::spawn(|| rawpmu::Session::open("cycles").map(drop));
//! ```
//!
//! It cannot be moved to another thread, or shared with one:
//!
//! ```compile_fail,E0277
//! let session = rawpmu::Session::open("cycles").unwrap();
//! std::thread::spawn(move || drop(session));
//! ```
//!
//! ```compile_fail,E0277
//! let session = rawpmu::Session::open("cycles").unwrap();
//! std::thread::scope(|scope| drop(scope.spawn(|| session.notes())));
//! ```
//!
//! Nor can anything that is made from it, such as a region:
//!
//! ```compile_fail,E0277
//! let mut region = rawpmu::Region::disabled();
//! std::thread::spawn(move || region.enter().leave(0));
//! ```

#![warn(missing_docs, missing_debug_implementations, unsafe_op_in_unsafe_fn)]

mod error;
mod ffi;
mod flags;
mod handle;
#[cfg(test)]
mod header_test;
mod probes;
mod region;
mod session;
mod span;

pub use error::Error;
pub use flags::Flags;
pub use region::{Pass, Region, RegionBuilder};
pub use session::{Fence, Session, SessionBuilder};
pub use span::{RunningSpan, Span};
