// SPDX-License-Identifier: MIT
//! Ends passes in every way that a guard allows, with a region for each way and for each option.

use rawpmu::{Error, Region, Session};
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant, UNIX_EPOCH};

fn parse(region: &mut Region, text: &str) -> Option<()> {
    let pass = region.enter();
    let tag = text.parse().ok()?;
    pass.leave(tag);
    Some(())
}

fn endings(session: &Session) -> Result<(), Error> {
    let mut region = session.region("cancelled").open()?;
    region.enter().cancel();
    region.enter().leave(1);

    let mut region = session.region("returned").open()?;
    assert_eq!(parse(&mut region, "1"), Some(()));
    assert_eq!(parse(&mut region, "one"), None);

    let mut region = session.region("forgotten").open()?;
    std::mem::forget(region.enter());
    region.enter().leave(1);

    let mut region = session.region("panicked").values("type").open()?;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let pass = region.enter();
        pass.set(0, 9);
        panic::resume_unwind(Box::new(()));
    }));
    assert!(outcome.is_err());
    region.enter().leave(1);
    Ok(())
}

fn options(session: &Session) -> Result<(), Error> {
    let builders = [
        session.region("off").off(true),
        session.region("sampled").one_in(10),
        session.region("by-tag").one_in(10).sample_by_tag(true),
        session.region("by-tag-too").one_in(10).sample_by_tag(true),
        session.region("one-counter").counters_per_pass(1),
    ];
    for builder in builders {
        let mut region = builder.open()?;
        (0..1000).for_each(|tag| region.enter().leave(tag));
    }
    Ok(())
}

fn thresholds(session: &Session) -> Result<(), Error> {
    for (name, threshold) in [
        ("exceeded", Duration::from_micros(500)),
        ("kept", Duration::from_secs(3600)),
    ] {
        let mut region = session.region(name).threshold(threshold).open()?;
        let pass = region.enter();
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(1) {}
        pass.leave(7);
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let session = Session::builder().open()?;
    endings(&session)?;
    options(&session)?;
    thresholds(&session)?;

    let mut region = session
        .region("values")
        .stages("a,b")
        .tsc_marks(true)
        .values("w,x,y,z")
        .open()?;
    drop(session);
    let now = UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64;
    println!("{now}");
    let pass = region.enter();
    for (index, value) in [(0, i64::MAX), (1, -1), (3, 0), (4, 5), (usize::MAX, 6)] {
        pass.set(index, value);
    }
    pass.arrived(now);
    pass.mark();
    pass.leave(u64::MAX);
    region.enter().leave(2);
    Ok(())
}
