// SPDX-License-Identifier: MIT
//! Why a session or a region could not be opened.

use crate::ffi;
use std::ffi::CString;
use std::fmt;

/// Why a session or a region could not be opened. It displays as the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: i32,
    text: String,
}

impl Error {
    /// A positive `errno` value.
    pub fn code(&self) -> i32 {
        self.code
    }

    pub(crate) fn new(code: i32, text: String) -> Self {
        Self { code, text }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Error {}

/// Calls a function of the library that returns NULL and fills in an error when it fails.
pub(crate) fn non_null<T>(call: impl FnOnce(&mut ffi::Error) -> *mut T) -> Result<*mut T, Error> {
    let mut error = ffi::Error {
        code: 0,
        text: [0; 1020],
    };
    let result = call(&mut error);
    if !result.is_null() {
        return Ok(result);
    }
    // SAFETY: the library ends the text with a NUL, even when it cuts it.
    Err(Error::new(error.code, unsafe {
        ffi::copy_text(error.text.as_ptr())
    }))
}

/// Refuses a NUL, at which the library would silently stop reading.
pub(crate) fn c_string(what: &str, text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| {
        Error::new(
            ffi::EINVAL,
            format!("there is a NUL byte in the {what} {text:?}"),
        )
    })
}
