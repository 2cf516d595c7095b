// SPDX-License-Identifier: MIT
//! Counts the instructions of one span.

fn main() -> Result<(), rawpmu::Error> {
    let session = rawpmu::Session::open("instructions:u")?;
    let mut span = session.span();

    let running = span.begin();
    unsafe { std::arch::asm!(".rept 20", "nop", ".endr") };
    running.end();

    let (count, flags, backend) = (span.count(0), span.flags(), session.backend());
    println!("{count:?} instructions, flags {flags:?}, backend {backend}");
    Ok(())
}
