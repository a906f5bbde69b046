//! Descriptors, as `hurray-core` decodes and encodes them: with none of its optional validators.

use hurray_core::TensorDescriptor;
use std::hint::black_box;
use std::slice;

/// Decodes `times` times. Gives the last rank, or -1 for an error.
///
/// # Safety
/// `bytes` points to `size` bytes.
#[no_mangle]
pub unsafe extern "C" fn peer_decode(bytes: *const u8, size: usize, times: u64) -> i64 {
    let bytes = slice::from_raw_parts(bytes, size);
    let mut rank = -1;
    for _ in 0..times {
        let decoded = TensorDescriptor::decode(black_box(bytes));
        rank = black_box(&decoded).as_ref().map_or(-1, |d| d.shape.rank() as i64);
    }
    rank
}

/// Decodes once and encodes `times` times. Gives whether that reproduces the bytes.
///
/// # Safety
/// `bytes` points to `size` bytes.
#[no_mangle]
pub unsafe extern "C" fn peer_encode(bytes: *const u8, size: usize, times: u64) -> bool {
    let bytes = slice::from_raw_parts(bytes, size);
    let Ok(descriptor) = TensorDescriptor::decode(bytes) else {
        return false;
    };
    for _ in 1..times {
        black_box(&black_box(&descriptor).encode());
    }
    descriptor.encode().is_ok_and(|encoded| encoded == bytes)
}
