// SPDX-License-Identifier: MIT
//! Has the C compiler check the crate's layouts and constants against rawpmu.h.

use crate::{ffi, flags, Fence};
use std::io::Write;
use std::mem::{align_of, size_of, size_of_val, zeroed};
use std::process::{Command, Stdio};
use std::ptr::addr_of;

/// Conditions in C that hold if the two structures agree.
macro_rules! layout {
    ($rust:ty, $c:literal, $($member:ident)*) => {{
        // SAFETY: the structures hold only integers and raw pointers.
        let value: $rust = unsafe { zeroed() };
        [
            format!("sizeof(struct {}) == {}", $c, size_of::<$rust>()),
            format!("_Alignof(struct {}) == {}", $c, align_of::<$rust>()),
            $(format!(
                "offsetof(struct {0}, {1}) == {2} && sizeof(((struct {0} *)0)->{1}) == {3}",
                $c,
                stringify!($member),
                addr_of!(value.$member) as usize - addr_of!(value) as usize,
                size_of_val(&value.$member)
            )),*
        ]
    }};
}

fn check_in_c(conditions: &[String]) -> Result<(), String> {
    let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../include");
    let mut compiler = Command::new("cc")
        .args([include, "-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut source = compiler.stdin.take().unwrap();
    writeln!(source, "#include <errno.h>\n#include <rawpmu.h>").unwrap();
    for condition in conditions {
        writeln!(source, "_Static_assert({condition}, {condition:?});").unwrap();
    }
    drop(source);
    let done = compiler.wait_with_output().unwrap();
    let complaints = String::from_utf8_lossy(&done.stderr).into_owned();
    done.status.success().then_some(()).ok_or(complaints)
}

#[test]
fn structures_match() {
    let conditions = [
        &layout!(ffi::Opts, "rawpmu_opts", size backend metrics pin cpu fence flags)[..],
        &layout!(ffi::RegionOpts, "rawpmu_region_opts",
                 size flags one_in ring_bytes threshold_ns values counters_per_pass),
        &layout!(ffi::Error, "rawpmu_error", code text),
        &layout!(ffi::Span, "rawpmu_span", session),
    ];
    assert_eq!(check_in_c(&conditions.concat()), Ok(()));
}

#[test]
fn constants_match() {
    let mut conditions = vec![
        format!("RAWPMU_MAX_COUNTERS == {}", ffi::MAX_COUNTERS),
        format!("RAWPMU_MAX_VALUES == {}", ffi::MAX_VALUES),
        format!("(uint64_t)RAWPMU_NO_COUNT == {:#x}", ffi::NO_COUNT),
        format!("RAWPMU_REGION_TSC_MARKS == {}", ffi::REGION_TSC_MARKS),
        format!("RAWPMU_REGION_OFF == {}", ffi::REGION_OFF),
        format!(
            "RAWPMU_REGION_SAMPLE_BY_TAG == {}",
            ffi::REGION_SAMPLE_BY_TAG
        ),
        format!("RAWPMU_VALUES_ == {}", ffi::VALUES_OFFSET),
        format!("RAWPMU_FENCE_LFENCE == {}", Fence::Lfence as u32),
        format!("RAWPMU_FENCE_NONE == {}", Fence::None as u32),
        format!("RAWPMU_FENCE_SERIALIZE == {}", Fence::Serialize as u32),
        format!("EEXIST == {}", ffi::EEXIST),
        format!("EINVAL == {}", ffi::EINVAL),
        format!(
            "!__builtin_strcmp(RAWPMU_VERSION, {:?})",
            env!("CARGO_PKG_VERSION")
        ),
    ];
    conditions.extend(flags::NAMES.map(|(flag, name)| format!("RAWPMU_{name} == {}", flag.bits())));
    assert_eq!(check_in_c(&conditions), Ok(()));
}

#[test]
fn a_mismatch_is_caught() {
    let complaints = check_in_c(&layout!(ffi::Opts, "rawpmu_region_opts", flags)).unwrap_err();
    assert!(
        complaints.contains("offsetof(struct rawpmu_region_opts, flags) == 36"),
        "{complaints}"
    );
}
