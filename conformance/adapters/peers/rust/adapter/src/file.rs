//! `read_file` and `write_file`, with hurray-io's default options.

use hurray_io::file::{FileCompositeNode, FileItem, FileReader, FileWriter, KvValue};
use tokio::fs::File;

use crate::call::{unsupported, Call, Result};
use crate::contents::{self, Node};

pub async fn read(call: &Call) -> Result {
    let file = File::open(call.get::<String>("path")).await;
    let mut reader = FileReader::open(file.expect("the runner's scratch file opens")).await?;
    let mut names: Vec<String> = reader.tensor_names().map(str::to_owned).collect();
    names.sort();
    call.put("tensor_count", names.len());
    for (i, name) in names.iter().enumerate() {
        call.put_bytes(format!("tensor[{i}].name"), name.as_bytes());
        let tensor = reader.read_tensor(name).await?;
        contents::put(call, i, &tensor.descriptor, &tensor.buffers)?;
        if tensor.descriptor.layout.is_virtual() {
            let position = |member: &FileItem| {
                let name = match member {
                    FileItem::Tensor(tensor) => &tensor.name,
                    FileItem::Composite(composite) => &composite.name,
                };
                names.binary_search(name).expect("a member is in the index")
            };
            let composite = reader.read_composite(name).await?;
            let members: Vec<usize> = composite.members.iter().map(position).collect();
            call.put_list(format!("tensor[{i}].members"), &members);
        }
    }
    let mut entries: Vec<_> = reader.kv().iter().collect();
    entries.sort_by_key(|(key, _)| key);
    call.put("kv_count", entries.len());
    for (i, (key, value)) in entries.into_iter().enumerate() {
        put_entry(call, &format!("kv[{i}]."), key, value)?;
    }
    Ok(())
}

fn put_entry(call: &Call, p: &str, key: &str, value: &KvValue) -> Result {
    call.put_bytes(format!("{p}key"), key.as_bytes());
    call.put(format!("{p}tag"), tag(value)?);
    let KvValue::Array(items) = value else {
        put_value(call, format!("{p}value"), value);
        return Ok(());
    };
    call.put(format!("{p}count"), items.len());
    if let Some(first) = items.first() {
        call.put(format!("{p}element_tag"), tag(first)?);
    }
    for (j, item) in items.iter().enumerate() {
        put_value(call, format!("{p}value[{j}]"), item);
    }
    Ok(())
}

fn tag(value: &KvValue) -> Result<u8> {
    Ok(match value {
        KvValue::String(_) => 1,
        KvValue::Int64(_) => 2,
        KvValue::Uint64(_) => 3,
        KvValue::Float64(_) => 4,
        KvValue::Bool(_) => 5,
        KvValue::Bytes(_) => 6,
        KvValue::Array(_) => 7,
        _ => return unsupported("a KV type newer than this adapter"),
    })
}

fn put_value(call: &Call, name: String, value: &KvValue) {
    match value {
        KvValue::String(text) => call.put_bytes(name, text.as_bytes()),
        KvValue::Int64(integer) => call.put(name, integer),
        KvValue::Uint64(integer) => call.put(name, integer),
        KvValue::Float64(number) => call.put_number(name, *number),
        KvValue::Bool(flag) => call.put(name, u8::from(*flag)),
        KvValue::Bytes(bytes) => call.put_bytes(name, bytes),
        _ => {}
    }
}

pub async fn write(call: &Call) -> Result {
    let entries = (0..call.get("kv_count")).map(|i: usize| entry(call, &format!("kv[{i}].")));
    let entries = entries.collect::<Result<_>>()?;
    let file = File::create(call.get::<String>("path")).await;
    let mut writer = FileWriter::new(file.expect("the runner's scratch file opens")).await?;
    for node in contents::nodes(call)? {
        let (name, d) = (node.name, &node.descriptor);
        if d.layout.is_virtual() {
            writer.write_composite(name, d, members(&node)).await?;
        } else {
            writer.write_tensor(name, d, &node.buffers).await?;
        }
    }
    writer.finish(entries).await?;
    Ok(())
}

fn entry(call: &Call, p: &str) -> Result<(String, KvValue)> {
    let key = call.string(format!("{p}key"))?.to_owned();
    if !call.has(format!("{p}element_tag")) {
        let tag = call.get(format!("{p}tag"));
        return Ok((key, value(call, tag, format!("{p}value"))?));
    }
    let tag = call.get(format!("{p}element_tag"));
    let count: usize = call.get(format!("{p}count"));
    if count == 0 {
        return unsupported("KvValue cannot give an empty array a type");
    }
    let items = (0..count).map(|j| value(call, tag, format!("{p}value[{j}]")));
    Ok((key, KvValue::Array(items.collect::<Result<_>>()?)))
}

fn value(call: &Call, tag: u8, name: String) -> Result<KvValue> {
    Ok(match tag {
        1 => KvValue::String(call.string(name)?.to_owned()),
        2 => KvValue::Int64(call.get(name)),
        3 => KvValue::Uint64(call.get(name)),
        4 => KvValue::Float64(call.get(name)),
        5 => KvValue::Bool(call.flag(name)),
        6 => KvValue::Bytes(call.bytes(name).to_vec()),
        _ => return unsupported("KvValue has no such type"),
    })
}

/// The writer borrows each level as a slice. These few bytes are leaked to give it one.
fn members<'a>(head: &'a Node) -> &'a [FileCompositeNode<'a>] {
    let borrow = |node: &'a Node| match node.descriptor.layout.is_virtual() {
        true => FileCompositeNode::Composite {
            name: node.name,
            head: &node.descriptor,
            members: members(node),
        },
        false => FileCompositeNode::Tensor {
            name: node.name,
            descriptor: &node.descriptor,
            buffers: &node.buffers,
        },
    };
    Vec::leak(head.members.iter().map(borrow).collect())
}
