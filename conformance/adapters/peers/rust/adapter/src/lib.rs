//! The released `hurray-core` and `hurray-io` crates behind the suite's adapter ABI.
//!
//! Every verdict is the crates' own. Where they leave a step to their caller and that step cannot
//! be taken, the answer is `unsupported`, so that this adapter neither hides a fault nor causes one.

mod addressing;
mod call;
mod contents;
mod encode;
mod fields;
mod file;
mod stream;
mod validate;

use std::ffi::c_char;
use std::panic::{catch_unwind, AssertUnwindSafe};

use call::{unsupported, Call, HurrayCall, Refusal, Result};

const ACCEPT: i32 = 0;
const REJECT: i32 = 1;
const UNSUPPORTED: i32 = 2;
const CRASH: i32 = 3;

/// `HurrayAdapter` of hurray_adapter.h.
#[repr(C)]
pub struct HurrayAdapter {
    abi_version: u32,
    struct_size: u32,
    name: *const c_char,
    version: *const c_char,
    features: *const c_char,
    answer: unsafe extern "C" fn(*mut HurrayCall) -> i32,
}

// SAFETY: the pointers are to string literals.
unsafe impl Sync for HurrayAdapter {}

// No `values`: the crates neither convert numbers nor dequantize.
static ADAPTER: HurrayAdapter = HurrayAdapter {
    abi_version: 1,
    struct_size: size_of::<HurrayAdapter>() as u32,
    name: c"hurray-core and hurray-io".as_ptr(),
    version: c"0.1.0".as_ptr(),
    features: c"writer sizes offsets elements stream file statistics extension_type \
        quantization quantization.nf4 quantization.mxfp \
        layout.block_paged layout.composite layout.hilbert \
        type.float8_e4m3 type.float8_e5m2 type.float8_e8m0 type.float4_e2m1 type.float6_e2m3 \
        type.float6_e3m2 type.float128 type.int4 type.uint4 type.int2 type.uint2 \
        type.complex64 type.complex128"
        .as_ptr(),
    answer,
};

#[no_mangle]
pub extern "C" fn hurray_adapter() -> *const HurrayAdapter {
    &ADAPTER
}

fn dispatch(call: &Call) -> Result {
    match call.operation() {
        "decode" => fields::put(call, "", &validate::decode(call.bytes("bytes"))?),
        "encode" => encode::encode(call),
        "sizes" => addressing::sizes(call),
        "offsets" => addressing::offsets(call),
        "elements" => addressing::elements(call),
        "read_stream" => block_on(stream::read(call)),
        "write_stream" => block_on(stream::write(call)),
        "read_file" => block_on(file::read(call)),
        "write_file" => block_on(file::write(call)),
        _ => unsupported("the crates have no such operation"),
    }
}

fn block_on(work: impl std::future::Future<Output = Result>) -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.expect("a runtime for hurray-io").block_on(work)
}

unsafe extern "C" fn answer(raw: *mut HurrayCall) -> i32 {
    let call = Call::new(raw);
    let (status, message) = match catch_unwind(AssertUnwindSafe(|| dispatch(&call))) {
        Ok(Ok(())) => return ACCEPT,
        Ok(Err(Refusal::Reject(why))) => (REJECT, why),
        Ok(Err(Refusal::Unsupported(why))) => (UNSUPPORTED, why.to_owned()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            (CRASH, format!("panic: {}", text.unwrap_or("no message")))
        }
    };
    call.message(&message);
    status
}
