// SPDX-License-Identifier: MIT
// Measures a span from Rust, by calling the library's probes. Build it with: rustc -O span.rs
use std::ffi::CStr;
use std::os::raw::{c_char, c_int, c_uint, c_void};

#[repr(C)]
struct Error {
    code: c_int,
    text: [c_char; 1020],
}

#[repr(C)]
struct Span([u64; 56]);

#[link(name = "rawpmu")]
extern "C" {
    fn rawpmu_open(events: *const c_char, opts: *const c_void, error: *mut Error) -> *mut c_void;
    fn rawpmu_close(pmu: *mut c_void);
    fn rawpmu_backend(pmu: *const c_void) -> *const c_char;
    fn rawpmu_begin(pmu: *const c_void, span: *mut Span);
    fn rawpmu_end(pmu: *const c_void, span: *mut Span);
    fn rawpmu_count(pmu: *const c_void, span: *const Span, event: c_uint) -> i64;
    fn rawpmu_flags(pmu: *const c_void, span: *const Span) -> c_uint;
}

fn main() {
    let mut error = Error { code: 0, text: [0; 1020] };
    let mut span = Span([0; 56]);

    unsafe {
        let pmu = rawpmu_open(b"instructions\0".as_ptr().cast(), std::ptr::null(), &mut error);
        if pmu.is_null() {
            eprintln!("{}", CStr::from_ptr(error.text.as_ptr()).to_string_lossy());
            std::process::exit(3);
        }
        rawpmu_begin(pmu, &mut span);
        std::arch::asm!(".rept 20", "nop", ".endr");
        rawpmu_end(pmu, &mut span);

        let count = Some(rawpmu_count(pmu, &span, 0)).filter(|&count| count != i64::MIN);
        let backend = CStr::from_ptr(rawpmu_backend(pmu)).to_string_lossy();
        println!("{count:?} instructions, flags {:#x}, backend {backend}", rawpmu_flags(pmu, &span));
        rawpmu_close(pmu);
    }
}
