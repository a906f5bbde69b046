//! The flat tensor lists of docs/operations.md, to and from the trees that hurray-io deals in.

use hurray_core::{LayoutDescriptor, TensorDescriptor};

use crate::call::{Call, Result};
use crate::{fields, validate};

/// A tensor to write, or a composite with its members.
pub struct Node<'a> {
    pub name: &'a str,
    pub descriptor: TensorDescriptor,
    pub buffers: Vec<&'a [u8]>,
    pub members: Vec<Node<'a>>,
}

pub fn buffers(call: &Call, tensor: usize) -> Vec<&[u8]> {
    (0..)
        .map(|j| format!("tensor[{tensor}].data[{j}]"))
        .take_while(|name| call.has(name))
        .map(|name| call.bytes(name))
        .collect()
}

/// The request's top-level items.
pub fn nodes(call: &Call) -> Result<Vec<Node<'_>>> {
    let (mut nodes, mut next) = (Vec::new(), 0);
    while next < call.get("tensor_count") {
        nodes.push(node(call, &mut next)?);
    }
    Ok(nodes)
}

fn node<'a>(call: &'a Call, next: &mut usize) -> Result<Node<'a>> {
    let i = *next;
    *next += 1;
    let descriptor = TensorDescriptor::decode(call.bytes(format!("tensor[{i}].descriptor")))?;
    let count = match &descriptor.layout {
        LayoutDescriptor::Composite(layout) => layout.member_count,
        _ => 0,
    };
    let name = format!("tensor[{i}].name");
    Ok(Node {
        name: call
            .has(&name)
            .then(|| call.string(&name))
            .unwrap_or(Ok(""))?,
        descriptor,
        buffers: buffers(call, i),
        members: (0..count)
            .map(|_| node(call, next))
            .collect::<Result<_>>()?,
    })
}

/// Validates a tensor that a reader returned, and puts it at position `i`.
pub fn put(call: &Call, i: usize, d: &TensorDescriptor, buffers: &[impl AsRef<[u8]>]) -> Result {
    validate::check(d)?;
    fields::put(call, &format!("tensor[{i}]."), d)?;
    for (j, buffer) in buffers.iter().enumerate() {
        call.put_bytes(format!("tensor[{i}].data[{j}]"), buffer.as_ref());
    }
    Ok(())
}
