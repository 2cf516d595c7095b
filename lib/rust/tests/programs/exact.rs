// SPDX-License-Identifier: MIT
//! Measures known numbers of instructions, in the shapes of code that a program may have.
//!
//! Usage: exact FENCE. Prints each span's name and counts, and makes passes in a region for each
//! shape. A number at the end of a span's name is the number of `nop`s.

use rawpmu::{Fence, Region, Session, Span};
use std::arch::asm;

const REPEATS: usize = 5;

macro_rules! nops {
    ($count:literal) => {
        unsafe { asm!(concat!(".rept ", $count), "nop", ".endr", options(nostack)) }
    };
}

fn print(name: &str, span: &Span) {
    if span.flags().is_empty() {
        println!(
            "{name} {} {}",
            span.count(0).unwrap(),
            span.count(1).unwrap()
        );
    }
}

#[inline(never)]
fn empty_span(span: &mut Span) {
    span.begin().end();
}

#[inline(never)]
fn spans(session: &Session) {
    let mut local = session.span();
    let mut on_heap: Vec<Span> = (0..REPEATS).map(|_| session.span()).collect();

    for span in &mut on_heap {
        local.begin().end();
        print("local-0", &local);
        empty_span(&mut local);
        print("argument-0", &local);
        span.begin().end();
        let running = local.begin();
        nops!(20);
        running.end();
        print("local-20", &local);
    }
    on_heap.iter().for_each(|span| print("heap-0", span));
}

struct Engine {
    next_tag: u64,
    region: Region,
}

impl Engine {
    #[inline(never)]
    fn empty_pass(&mut self) {
        let tag = self.next_tag;
        self.next_tag += 1;
        self.region.enter().leave(tag);
    }
}

#[inline(never)]
fn staged_pass(region: &mut Region, tag: u64) {
    let pass = region.enter();
    pass.mark();
    nops!(30);
    pass.mark();
    pass.mark();
    nops!(40);
    pass.leave(tag);
}

#[inline(never)]
fn pass_with_attachments(region: &mut Region, value: i64) {
    let pass = region.enter();
    pass.set(1, value);
    pass.mark();
    pass.arrived(value);
    pass.leave(0);
}

/// The guard must cost nothing where there is a path that drops it.
#[inline(never)]
fn pass_that_may_unwind(region: &mut Region, work: fn()) {
    let pass = region.enter();
    pass.mark();
    work();
    pass.mark();
    pass.leave(0);
}

#[inline(never)]
fn passes(session: &Session) -> Result<(), rawpmu::Error> {
    let mut local = session.region("local").open()?;
    let mut engine = Engine {
        next_tag: 0,
        region: session.region("member").open()?,
    };
    let mut staged = session.region("staged").stages("a,b,c,d").open()?;
    let mut attached = session
        .region("attached")
        .stages("set,arrived")
        .values("x,y")
        .open()?;
    let mut unwinding = session.region("unwinding").stages("a,call,b").open()?;
    let work: fn() = || {};

    for tag in 0..REPEATS as u64 {
        local.enter().leave(tag);
        engine.empty_pass();
        staged_pass(&mut staged, tag);
        pass_with_attachments(&mut attached, tag as i64);
        // The volatile read hides which function it is.
        pass_that_may_unwind(&mut unwinding, unsafe { std::ptr::read_volatile(&work) });
    }
    Ok(())
}

fn main() -> Result<(), rawpmu::Error> {
    let fence = match std::env::args().nth(1).as_deref() {
        Some("none") => Fence::None,
        Some("serialize") => Fence::Serialize,
        _ => Fence::Lfence,
    };
    let session = Session::builder()
        .events("instructions:u,branches:u")
        .pin(1)
        .fence(fence)
        .open()?;
    spans(&session);
    passes(&session)
}
