// SPDX-License-Identifier: MIT
//! Finds librawpmu.a, in `RAWPMU_LIB_DIR` or else through pkg-config.
//!
//! The library is linked statically, so that the program and the library's calibration both reach a
//! probe by one direct call. Through a shared library, each would go through its own linker's stub,
//! and those differ in length.

use std::env;
use std::path::PathBuf;
use std::process::{exit, Command};

const FIX: &str = "install rawpmu, or run make in its checkout and set RAWPMU_LIB_DIR to the full \
                   path of the build folder";

fn ask_pkg_config() -> Result<PathBuf, String> {
    let wanted = concat!("rawpmu >= ", env!("CARGO_PKG_VERSION"));
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let answer = Command::new(program)
        .args(["--variable=libdir", wanted])
        .output()
        .map_err(|error| format!("cannot run pkg-config ({error}): install it; or {FIX}"))?;
    if !answer.status.success() {
        return Err(format!("pkg-config finds no {wanted}: {FIX}"));
    }
    Ok(String::from_utf8_lossy(&answer.stdout).trim().into())
}

fn link() -> Result<(), String> {
    let target = env::var("TARGET").unwrap_or_default();
    if !target.starts_with("x86_64-") || !target.contains("-linux-") {
        return Err(format!("the probes need x86-64 Linux, not {target}"));
    }
    let folder = match env::var_os("RAWPMU_LIB_DIR") {
        Some(folder) => folder.into(),
        None => ask_pkg_config()?,
    };
    let library = folder.join("librawpmu.a");
    if !library.is_absolute() || !library.is_file() {
        return Err(format!("cannot find {}: {FIX}", library.display()));
    }
    println!("cargo:rerun-if-changed={}", library.display());
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib=static=rawpmu");
    Ok(())
}

fn main() {
    for name in [
        "RAWPMU_LIB_DIR",
        "PKG_CONFIG",
        "PKG_CONFIG_PATH",
        "PKG_CONFIG_LIBDIR",
    ] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    if let Err(problem) = link() {
        eprintln!("rawpmu: {problem}");
        exit(1);
    }
}
