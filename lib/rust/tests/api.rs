// SPDX-License-Identifier: MIT
//! The crate as a program sees it, on the time backend, which every machine has.

use rawpmu::{Error, Flags, Pass, Region, RegionBuilder, RunningSpan, Session, Span};
use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::{mem, thread};

fn session() -> Session {
    Session::builder()
        .events("cycles,instructions")
        .backend("time")
        .open()
        .unwrap()
}

fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(text), "{error}");
    assert_eq!(
        io::Error::from_raw_os_error(error.code()).kind(),
        kind,
        "{error}"
    );
}

fn assert_no_results(span: &Span) {
    assert_eq!((span.ns(), span.ticks(), span.count(0)), (None, None, None));
    assert_eq!(span.flags(), Flags::INVALID);
}

#[test]
fn a_session_describes_itself() {
    let session = session();
    assert_eq!(session.backend(), "time");
    assert_eq!(session.events(), ["cycles", "instructions"]);
    assert!(!session.flags_known().contains(Flags::INTERRUPTED));
    assert!(session.region("noted").ring_bytes(1).open().is_err());
    assert!(session.notes().contains("region 'noted' is not recorded"));
}

#[test]
fn an_unknown_count_is_none() {
    let mut span = session().span();
    span.begin().end();
    assert!(span.ns().is_some() && span.ticks().is_some());
    assert!(!span.flags().contains(Flags::INVALID));
    assert_eq!(
        [0, 1, 2, usize::MAX].map(|event| span.count(event)),
        [None; 4]
    );
}

#[test]
fn a_span_that_has_not_ended_has_no_results() {
    let mut span = session().span();
    assert_no_results(&span);

    span.begin().end();
    let _ = span.begin();
    assert_no_results(&span);

    span.begin().end();
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let _running = span.begin();
        panic::resume_unwind(Box::new(()));
    }));
    assert!(outcome.is_err());
    assert_no_results(&span);
}

#[test]
fn spans_nest_and_keep_their_results_when_moved() {
    let session = session();
    let (mut outer, mut inner) = (session.span(), session.span());
    let running = outer.begin();
    inner.begin().end();
    running.end();
    let ticks = outer.ticks();
    assert!(ticks >= inner.ticks());
    drop((session, inner));
    let moved = Box::new(outer);
    assert_eq!(moved.ticks(), ticks);
}

#[test]
fn errors_have_the_librarys_text() {
    let invalid = ErrorKind::InvalidInput;
    assert_refused(
        Session::builder().backend("abacus").open(),
        invalid,
        "abacus",
    );
    assert_refused(
        Session::builder().pin(1 << 30).open(),
        invalid,
        "cannot pin the thread",
    );
    let session = session();
    assert_refused(session.region("").open(), invalid, "a region needs a name");
    assert_refused(
        session.region("r").stages("a,a").open(),
        invalid,
        "two stages are named 'a'",
    );
    assert_refused(
        session.region("r").values("a,a").open(),
        invalid,
        "two values are named 'a'",
    );
    assert_refused(
        session.region("r").ring_bytes(7).open(),
        invalid,
        "ring_bytes is 7",
    );
}

#[test]
fn what_c_would_misread_is_refused() {
    let invalid = ErrorKind::InvalidInput;
    assert_refused(
        Session::open("cycles\0,x"),
        invalid,
        "NUL byte in the events",
    );
    assert_refused(
        Session::builder().backend("time\0").open(),
        invalid,
        "NUL byte in the backend",
    );
    assert_refused(
        Session::builder().pin(usize::MAX).open(),
        invalid,
        "there is no CPU",
    );
    let session = session();
    assert_refused(
        session.region("a\0b").open(),
        invalid,
        "NUL byte in the name",
    );
    assert_refused(
        session.region("r").stages("a\0").open(),
        invalid,
        "NUL byte in the stages",
    );
    assert_refused(
        session.region("r").values("a\0").open(),
        invalid,
        "NUL byte in the values",
    );
}

#[test]
fn a_name_has_one_region_at_a_time() {
    let session = session();
    let open = |name| session.region(name).ring_bytes(64 << 10).open();
    let mut first = open("book").unwrap();
    for name in ["book", " book "] {
        assert_refused(open(name), ErrorKind::AlreadyExists, "is open already");
    }
    mem::forget(first.enter());
    drop(first);
    open("book").unwrap().enter().leave(1);
}

#[test]
fn a_disabled_region_takes_every_probe() {
    let mut region = Region::disabled();
    let before = format!("{region:?}");
    let pass = region.enter();
    pass.set(0, 1);
    pass.arrived(1);
    pass.mark();
    pass.leave(1);
    region.enter().cancel();
    drop(region.enter());
    assert_eq!(format!("{region:?}"), before);
}

#[test]
fn a_thread_local_span_outlives_its_session() {
    thread_local!(static SPAN: RefCell<Span> = RefCell::new(session().span()));
    let measure = |span: &RefCell<Span>| {
        span.borrow_mut().begin().end();
        span.borrow().ns()
    };
    assert!(thread::spawn(move || SPAN.with(measure))
        .join()
        .unwrap()
        .is_some());
}

#[test]
fn flags_are_a_set() {
    let both = Flags::FAULTED | Flags::TOO_LONG;
    assert!(both.contains(Flags::FAULTED) && !Flags::FAULTED.contains(both) && !both.is_empty());
    assert_eq!(format!("{both:?}"), "{FAULTED, TOO_LONG}");
}

#[test]
fn only_plain_data_crosses_threads() {
    // An inherent constant hides the trait's, but only for a type that meets its bound.
    trait Neither {
        const SEND: bool = false;
        const SYNC: bool = false;
    }
    struct Is<T>(T);
    impl<T> Neither for Is<T> {}
    impl<T: Send> Is<T> {
        const SEND: bool = true;
    }
    impl<T: Sync> Is<T> {
        const SYNC: bool = true;
    }
    macro_rules! send_and_sync {
        ($($name:ty),*) => { [$((Is::<$name>::SEND, Is::<$name>::SYNC)),*] };
    }
    let bound = send_and_sync!(Session, Span, RunningSpan, RegionBuilder, Region, Pass);
    assert_eq!(bound, [(false, false); 6]);
    assert_eq!(
        send_and_sync!(Error, Flags, rawpmu::SessionBuilder),
        [(true, true); 3]
    );
}
