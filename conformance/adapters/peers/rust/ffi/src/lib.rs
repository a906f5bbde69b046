//! The released `hurray-ffi` crate as a shared library, with nothing added.

pub use hurray_ffi::*;
