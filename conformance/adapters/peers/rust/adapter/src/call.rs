//! A safe face on `HurrayCall` of hurray_adapter.h.

use std::ffi::{c_char, CStr, CString};
use std::fmt::{Debug, Display};
use std::str::FromStr;

/// Any answer but `accept` and `crash`.
pub enum Refusal {
    Reject(String),
    Unsupported(&'static str),
}

pub type Result<T = ()> = std::result::Result<T, Refusal>;

impl From<hurray_core::Error> for Refusal {
    fn from(error: hurray_core::Error) -> Self {
        Self::Reject(error.to_string())
    }
}

impl From<hurray_io::Error> for Refusal {
    fn from(error: hurray_io::Error) -> Self {
        Self::Reject(error.to_string())
    }
}

pub fn unsupported<T>(why: &'static str) -> Result<T> {
    Err(Refusal::Unsupported(why))
}

#[repr(C)]
pub struct HurrayCall {
    abi_version: u32,
    struct_size: u32,
    operation: *const c_char,
    get: unsafe extern "C" fn(*mut HurrayCall, *const c_char) -> *const c_char,
    get_bytes: unsafe extern "C" fn(*mut HurrayCall, *const c_char, *mut usize) -> *const u8,
    put: unsafe extern "C" fn(*mut HurrayCall, *const c_char, *const c_char),
    put_bytes: unsafe extern "C" fn(*mut HurrayCall, *const c_char, *const u8, usize),
    message: unsafe extern "C" fn(*mut HurrayCall, *const c_char),
}

/// One request and its reply. A getter panics on a request that breaks docs/operations.md.
pub struct Call(*mut HurrayCall);

fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).expect("no NUL is left")
}

impl Call {
    /// # Safety
    /// `raw` is the argument of `answer`, which the result must not outlive.
    pub unsafe fn new(raw: *mut HurrayCall) -> Self {
        Self(raw)
    }

    pub fn operation(&self) -> &str {
        let name = unsafe { CStr::from_ptr((*self.0).operation) };
        name.to_str().expect("the host sends UTF-8")
    }

    pub fn text(&self, name: impl Display) -> Option<&str> {
        let name = c_string(name);
        let text = unsafe { ((*self.0).get)(self.0, name.as_ptr()) };
        let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
        Some(text.to_str().expect("the host sends UTF-8"))
    }

    pub fn has(&self, name: impl Display) -> bool {
        self.text(name).is_some()
    }

    pub fn get<T: FromStr>(&self, name: impl Display) -> T {
        let value = self.text(&name).and_then(|text| text.parse().ok());
        value.unwrap_or_else(|| panic!("the request has no usable {name}"))
    }

    pub fn flag(&self, name: impl Display) -> bool {
        self.get::<u8>(name) != 0
    }

    /// `name[0]`, `name[1]`, ... for as long as they last.
    pub fn array<T: FromStr>(&self, name: impl Display) -> Vec<T> {
        (0..)
            .map(|i| format!("{name}[{i}]"))
            .take_while(|item| self.has(item))
            .map(|item| self.get(item))
            .collect()
    }

    /// The items of one value; none if it is absent.
    pub fn list<T: FromStr<Err: Debug>>(&self, name: &str) -> Vec<T> {
        let items = self.text(name).unwrap_or("").split_whitespace();
        items.map(|item| item.parse().expect(name)).collect()
    }

    pub fn bytes(&self, name: impl Display) -> &[u8] {
        let key = c_string(&name);
        let mut size = 0;
        let data = unsafe { ((*self.0).get_bytes)(self.0, key.as_ptr(), &mut size) };
        assert!(!data.is_null(), "the request has no bytes named {name}");
        unsafe { std::slice::from_raw_parts(data, size) }
    }

    pub fn string(&self, name: impl Display) -> Result<&str> {
        std::str::from_utf8(self.bytes(name)).or(unsupported("a Rust string must be UTF-8"))
    }

    pub fn put(&self, name: impl Display, value: impl Display) {
        let (name, value) = (c_string(name), c_string(value));
        unsafe { ((*self.0).put)(self.0, name.as_ptr(), value.as_ptr()) }
    }

    pub fn put_number(&self, name: impl Display, value: f64) {
        self.put(name, format!("{value:e}").to_lowercase());
    }

    pub fn put_array(&self, name: impl Display, values: &[impl Display]) {
        for (i, value) in values.iter().enumerate() {
            self.put(format!("{name}[{i}]"), value);
        }
    }

    pub fn put_list(&self, name: impl Display, values: &[impl Display]) {
        let items: Vec<String> = values.iter().map(ToString::to_string).collect();
        self.put(name, items.join(" "));
    }

    pub fn put_bytes(&self, name: impl Display, data: &[u8]) {
        let name = c_string(name);
        unsafe { ((*self.0).put_bytes)(self.0, name.as_ptr(), data.as_ptr(), data.len()) }
    }

    pub fn message(&self, text: &str) {
        let text = c_string(text);
        unsafe { ((*self.0).message)(self.0, text.as_ptr()) }
    }
}
