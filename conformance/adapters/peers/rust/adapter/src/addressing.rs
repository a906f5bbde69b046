//! `sizes`, `offsets` and `elements`. The crate finds addresses and never reads an element, so
//! `elements` copies whole bytes from where the crate points, and does no more.

use hurray_core::layout::addressing::{block_paged, coo, csc, csf, csr};
use hurray_core::{
    buffer_size_bytes, byte_address_from_element_offset, BlockPagedLayout, LayoutDescriptor as L,
    TensorDescriptor,
};

use crate::call::{unsupported, Call, Refusal, Result};
use crate::{contents, validate};

const LEFT_TO_CALLER: Refusal =
    Refusal::Unsupported("the crate leaves cutting up a buffer to its caller, and it is too short");

/// Where each logical element is stored, or `None` where a sparse layout stores none.
type Offsets = Vec<Option<u64>>;

pub fn sizes(call: &Call) -> Result {
    let d = validate::decode(call.bytes("bytes"))?;
    let contiguous = matches!(d.layout, L::RowMajor | L::ColMajor);
    if !contiguous || d.byte_offset != 0 || d.buffers.len() > 1 {
        return unsupported("the crate sizes only a plain run of elements");
    }
    let count = element_count(&d)?;
    let size = match &d.extension_type {
        Some(extension) => extension.buffer_size_bytes(count),
        None => buffer_size_bytes(d.element_type, count),
    };
    call.put("size[0]", size);
    Ok(())
}

pub fn offsets(call: &Call) -> Result {
    let d = validate::decode(call.bytes("bytes"))?;
    let (indices, rank) = (call.list::<u64>("indices"), d.shape.rank());
    let mut offsets = Vec::new();
    for i in 0..call.get("count") {
        let index = &indices[i * rank..][..rank];
        // The crate documents the result as two's complement.
        offsets.push(d.layout.element_offset(index, &d.shape)? as i64);
    }
    call.put_list("offsets", &offsets);
    Ok(())
}

pub fn elements(call: &Call) -> Result {
    let d = validate::decode(call.bytes("tensor[0].descriptor"))?;
    let data = contents::buffers(call, 0);
    let width = d.element_type.bit_width() as usize / 8;
    if d.layout.is_virtual() {
        return unsupported("the crate does not merge a composite");
    } else if width == 0 {
        return unsupported("the crate does not unpack sub-byte or private types");
    }
    let size = data[0].len() as u64;
    let zero = vec![0; width];
    let mut elements = Vec::new();
    for offset in locate(call, &d, &data)? {
        let Some(offset) = offset else {
            elements.push(&zero[..]);
            continue;
        };
        let at = byte_address_from_element_offset(offset, d.byte_offset, d.element_type, size)?;
        elements.push(data[0][at as usize..].get(..width).ok_or(LEFT_TO_CALLER)?);
    }
    if elements.is_empty() {
        call.put("elements", "");
    }
    for element in elements {
        call.put_bytes("elements", element);
    }
    Ok(())
}

fn element_count(d: &TensorDescriptor) -> Result<u64> {
    let count = d.shape.element_count();
    count.ok_or(Refusal::Reject("element_count is None".into()))
}

fn locate(call: &Call, d: &TensorDescriptor, data: &[&[u8]]) -> Result<Offsets> {
    let dims = d.shape.dims();
    let whole = |buffer: usize| {
        data.get(buffer)
            .map(|b| integers(b, 8))
            .ok_or(LEFT_TO_CALLER)
    };
    let first = |buffer: usize, count: u64| {
        let all = whole(buffer)?;
        all.get(..count as usize)
            .map(<[u64]>::to_vec)
            .ok_or(LEFT_TO_CALLER)
    };
    match &d.layout {
        L::Coo(l) => {
            let indices = first(1, l.nnz.saturating_mul(dims.len() as u64))?;
            each_index(d, |at| coo::element_offset(at, l.is_sorted, &indices))
        }
        L::Csr(l) => {
            let (indices, pointers) = (first(1, l.nnz)?, first(2, dims[0].saturating_add(1))?);
            each_index(d, |at| csr::element_offset(at, &indices, &pointers))
        }
        L::Csc(l) => {
            let (indices, pointers) = (first(1, l.nnz)?, first(2, dims[1].saturating_add(1))?);
            each_index(d, |at| csc::element_offset(at, &indices, &pointers))
        }
        L::Csf(l) => {
            // The crate wants each array at its exact length, which csf.md takes from the one before.
            let (mut pos, mut crd, mut nodes) = (Vec::new(), Vec::new(), 1u64);
            for level in 0..dims.len() {
                let (mut pointers, mut coordinates) =
                    (whole(2 * level + 1)?, whole(2 * level + 2)?);
                pointers.truncate(nodes.saturating_add(1) as usize);
                nodes = pointers.last().copied().unwrap_or(0);
                coordinates.truncate(nodes as usize);
                pos.push(pointers);
                crd.push(coordinates);
            }
            let pos: Vec<&[u64]> = pos.iter().map(Vec::as_slice).collect();
            let crd: Vec<&[u64]> = crd.iter().map(Vec::as_slice).collect();
            csf::validate_index_buffers(l.nnz, &l.mode_order, dims, &pos, &crd)?;
            each_index(d, |at| csf::element_offset(at, &l.mode_order, &pos, &crd))
        }
        L::BlockPaged(l) => tokens(l, dims, data, &call.list("sequence_lengths")),
        dense => each_index(d, |at| dense.element_offset(at, &d.shape).map(Some)),
    }
}

/// Looks up every logical index, in row-major order.
fn each_index(
    d: &TensorDescriptor,
    find: impl Fn(&[u64]) -> hurray_core::Result<Option<u64>>,
) -> Result<Offsets> {
    let mut offsets = Vec::new();
    let mut index = vec![0; d.shape.rank()];
    for mut position in 0..element_count(d)? {
        for (coordinate, extent) in index.iter_mut().zip(d.shape.dims()).rev() {
            (*coordinate, position) = (position % extent, position / extent);
        }
        offsets.push(find(&index)?);
    }
    Ok(offsets)
}

fn tokens(l: &BlockPagedLayout, dims: &[u64], data: &[&[u8]], lengths: &[u64]) -> Result<Offsets> {
    let [_, table, seq_ptr, ..] = data else {
        return Err(LEFT_TO_CALLER);
    };
    let width = l.block_table_index_type.element_bytes();
    let (table, seq_ptr) = (integers(table, width), integers(seq_ptr, width));
    block_paged::validate_index_buffers_u64(l.num_pages, l.num_seqs, &seq_ptr, &table)?;
    let (heads, depth) = (dims[1], dims[2]);
    let mut offsets = Vec::new();
    for (sequence, &length) in (0..).zip(lengths) {
        for i in 0..length * heads * depth {
            offsets.push(Some(block_paged::element_offset_u64(
                sequence,
                i / depth / heads,
                i / depth % heads,
                i % depth,
                l.page_size,
                l.num_pages,
                heads,
                depth,
                &table,
                &seq_ptr,
            )?));
        }
    }
    Ok(offsets)
}

fn integers(bytes: &[u8], width: usize) -> Vec<u64> {
    let value = |item: &[u8]| item.iter().rfold(0, |sum, &byte| sum << 8 | byte as u64);
    bytes.chunks_exact(width).map(value).collect()
}
