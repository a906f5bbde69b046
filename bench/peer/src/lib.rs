//! The authors' crates behind C functions, as baselines. Each function repeats its work itself, so
//! that the call into this library is not timed.

mod descriptor;
mod io;
