// SPDX-License-Identifier: MIT
//! Records each order that goes through a small book. Run it under `rawpmu record`.

use rawpmu::{Region, Session};
use std::collections::BTreeMap;

fn open_region() -> Result<Region, rawpmu::Error> {
    let session = Session::builder().open()?;
    let region = session.region("order").stages("insert,best");
    region.values("quantity").open()
}

fn main() {
    let mut book = BTreeMap::new();
    let mut total = 0;
    let mut region = open_region().unwrap_or_else(|error| {
        eprintln!("not measuring: {error}");
        Region::disabled()
    });

    for id in 0..1000 {
        let (price, quantity) = (id * 7919 % 500, 1 + id as i64 % 3);

        let pass = region.enter();
        *book.entry(price).or_insert(0) += quantity;
        pass.mark();
        total += book.values().next_back().unwrap_or(&0);
        pass.set(0, quantity);
        pass.leave(id);
    }
    println!("{total} at the best price, summed over the orders");
}
