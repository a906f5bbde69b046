//! `read_stream` and `write_stream`, with hurray-io's default options.

use std::pin::Pin;
use std::task::{Context, Poll};

use hurray_io::stream::{CompositeNode, StreamItem, StreamReader, StreamWriter};
use tokio::io::{AsyncRead, ReadBuf};

use crate::call::{Call, Result};
use crate::contents::{self, Node};

/// Hands out its bytes no faster than the request's chunk sizes.
struct Chunked<'a, Sizes> {
    rest: &'a [u8],
    sizes: Sizes,
}

impl<Sizes: Iterator<Item = usize> + Unpin> AsyncRead for Chunked<'_, Sizes> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        let size = self.sizes.next().unwrap_or(usize::MAX);
        let size = size.min(out.remaining()).min(self.rest.len());
        out.put_slice(&self.rest[..size]);
        self.rest = &self.rest[size..];
        Poll::Ready(Ok(()))
    }
}

pub async fn read(call: &Call) -> Result {
    let mut reader = StreamReader::new(Chunked {
        rest: call.bytes("bytes"),
        sizes: call.list("chunks").into_iter().cycle(),
    });
    let mut count = 0;
    while let Some(item) = reader.next_item().await? {
        put(call, &item, &mut count)?;
    }
    call.put("tensor_count", count);
    Ok(())
}

/// Puts the item and its members in pre-order, and returns its position.
fn put(call: &Call, item: &StreamItem, next: &mut usize) -> Result<usize> {
    let i = *next;
    *next += 1;
    match item {
        StreamItem::Tensor(tensor) => contents::put(call, i, &tensor.descriptor, &tensor.buffers)?,
        StreamItem::Composite(composite) => {
            contents::put(call, i, &composite.head, &[] as &[&[u8]])?;
            let members = composite.members.iter().map(|item| put(call, item, next));
            let members = members.collect::<Result<Vec<_>>>()?;
            call.put_list(format!("tensor[{i}].members"), &members);
        }
    }
    Ok(i)
}

pub async fn write(call: &Call) -> Result {
    let mut writer = StreamWriter::new(Vec::new());
    for node in contents::nodes(call)? {
        if node.descriptor.layout.is_virtual() {
            let members = members(&node);
            writer.write_composite(&node.descriptor, members).await?;
        } else {
            writer.write_tensor(&node.descriptor, &node.buffers).await?;
        }
    }
    call.put_bytes("bytes", &writer.finish().await?);
    Ok(())
}

/// The writer borrows each level as a slice. These few bytes are leaked to give it one.
fn members<'a>(head: &'a Node) -> &'a [CompositeNode<'a>] {
    let borrow = |node: &'a Node| match node.descriptor.layout.is_virtual() {
        true => CompositeNode::Composite {
            head: &node.descriptor,
            members: members(node),
        },
        false => CompositeNode::Tensor {
            descriptor: &node.descriptor,
            buffers: &node.buffers,
        },
    };
    Vec::leak(head.members.iter().map(borrow).collect())
}
