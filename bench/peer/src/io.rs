//! Streams and files, as `hurray-io` and `safetensors` handle them. Each reader gives the sum of the
//! first eight bytes of the tensors that it has read, or 0 for an error.

use hurray_io::file::FileReader;
use hurray_io::stream::{StreamReader, StreamTensor, StreamWriter};
use std::error::Error;
use std::ffi::{c_char, CStr};
use std::fs::File;
use std::future::Future;
use std::io::{self, Read, Seek, SeekFrom};
use std::pin::{pin, Pin};
use std::slice;
use std::task::{Context, Poll, Waker};
use tokio::io::{AsyncRead, AsyncSeek, ReadBuf};

type Outcome = Result<u64, Box<dyn Error>>;

fn first_word(bytes: &[u8]) -> Outcome {
    Ok(u64::from_le_bytes(*bytes.first_chunk().ok_or("too short")?))
}

/// No input here ever waits, so the baseline is spared the cost of a runtime.
fn run(work: impl Future<Output = Outcome>) -> u64 {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(sum)) => sum,
        _ => 0,
    }
}

/// Quicker than `tokio::fs::File`, which hands each call to another thread and copies once more.
struct DirectFile {
    file: File,
    position: u64,
}

impl AsyncRead for DirectFile {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context,
        target: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let count = self.file.read(target.initialize_unfilled())?;
        target.advance(count);
        self.position += count as u64;
        Poll::Ready(Ok(()))
    }
}

impl AsyncSeek for DirectFile {
    fn start_seek(mut self: Pin<&mut Self>, to: SeekFrom) -> io::Result<()> {
        self.position = self.file.seek(to)?;
        Ok(())
    }

    fn poll_complete(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<u64>> {
        Poll::Ready(Ok(self.position))
    }
}

/// Reads every tensor of a stream in memory.
///
/// # Safety
/// `bytes` points to `size` bytes.
#[no_mangle]
pub unsafe extern "C" fn peer_read_stream(bytes: *const u8, size: usize) -> u64 {
    let mut reader = StreamReader::new(slice::from_raw_parts(bytes, size));
    run(async {
        let mut sum = 0;
        while let Some(tensor) = reader.next_tensor().await? {
            sum += first_word(&tensor.buffers[0])?;
        }
        Ok(sum)
    })
}

/// Tensors to write again and again, and the memory that they go to.
pub struct Writes {
    tensors: Vec<StreamTensor>,
    output: Vec<u8>,
}

/// Takes the tensors of a stream in memory.
///
/// # Safety
/// `bytes` points to `size` bytes.
#[no_mangle]
pub unsafe extern "C" fn peer_open_writes(bytes: *const u8, size: usize) -> Box<Writes> {
    let mut reader = StreamReader::new(slice::from_raw_parts(bytes, size));
    let mut tensors = Vec::new();
    run(async {
        while let Some(tensor) = reader.next_tensor().await? {
            tensors.push(tensor);
        }
        Ok(0)
    });
    let output = Vec::new();
    Box::new(Writes { tensors, output })
}

/// Writes the tensors, each of one buffer, and gives the stream. An error leaves it short.
#[no_mangle]
pub extern "C" fn peer_write_stream(writes: &mut Writes, size: &mut usize) -> *const u8 {
    writes.output.clear();
    let mut writer = StreamWriter::new(&mut writes.output);
    run(async {
        for tensor in &writes.tensors {
            let data: &[u8] = &tensor.buffers[0];
            writer.write_tensor(&tensor.descriptor, &[data]).await?;
        }
        Ok(0)
    });
    *size = writes.output.len();
    writes.output.as_ptr()
}

#[no_mangle]
pub extern "C" fn peer_close_writes(_: Box<Writes>) {}

/// Opens a Hurray file and reads one tensor.
///
/// # Safety
/// `path` and `name` are C strings.
#[no_mangle]
pub unsafe extern "C" fn peer_fetch(path: *const c_char, name: *const c_char) -> u64 {
    let (path, name) = (CStr::from_ptr(path), CStr::from_ptr(name));
    run(async {
        let file = File::open(path.to_str()?)?;
        let mut reader = FileReader::open(DirectFile { file, position: 0 }).await?;
        first_word(&reader.read_tensor(name.to_str()?).await?.buffers[0])
    })
}

/// Maps a safetensors file and finds one tensor.
///
/// # Safety
/// `path` and `name` are C strings, and nothing changes the file meanwhile.
#[no_mangle]
pub unsafe extern "C" fn safetensors_fetch(path: *const c_char, name: *const c_char) -> u64 {
    let (path, name) = (CStr::from_ptr(path), CStr::from_ptr(name));
    run(async {
        let mapping = memmap2::Mmap::map(&File::open(path.to_str()?)?)?;
        let file = safetensors::SafeTensors::deserialize(&mapping)?;
        first_word(file.tensor(name.to_str()?)?.data())
    })
}
