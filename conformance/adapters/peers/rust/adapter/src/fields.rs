//! A decoded descriptor as the fields of docs/operations.md.

use hurray_core::layout::TiledLayout;
use hurray_core::{
    ExtensionTypeDescriptor, LayoutDescriptor, QuantizationDescriptor, Statistics, TensorDescriptor,
};

use crate::call::{unsupported, Call, Result};

/// The wire's value for an index that is not there.
pub const ABSENT: u32 = u32::MAX;

/// Puts each `name = value` under the prefix.
macro_rules! put {
    ($call:expr, $prefix:expr, $($name:literal = $value:expr),+ $(,)?) => {{
        $($call.put(format!("{}{}", $prefix, $name), $value);)+
    }};
}

pub fn put(call: &Call, p: &str, d: &TensorDescriptor) -> Result {
    put!(
        call,
        p,
        "version_major" = d.version_major,
        "version_minor" = d.version_minor,
        // The crate keeps no length. This is the declared one at minor version 0.
        "descriptor_length" = d.encode()?.len(),
        "flags" = d.flags().0,
        "type_tag" = d.element_type.tag(),
        "layout_tag" = d.layout.tag(),
        "rank" = d.shape.rank(),
        "byte_offset" = d.byte_offset,
        "buffer_count" = d.buffers.len(),
    );
    call.put_array(format!("{p}shape"), d.shape.dims());
    layout(call, p, &d.layout)?;
    for (i, handle) in d.buffers.iter().enumerate() {
        put!(
            call,
            format!("{p}buffer[{i}]."),
            "byte_size" = handle.byte_size(),
            "alignment" = handle.alignment(),
            "device_tag" = handle.device_tag().to_byte(),
            "sync_mode" = handle.sync_mode().to_byte(),
            "memory_class" = handle.memory_class().to_byte(),
        );
    }
    if let Some(payload) = &d.quantization {
        quantization(call, p, payload)?;
    }
    if let Some(shard) = &d.shard {
        call.put_array(format!("{p}parent_shape"), &shard.parent_shape);
        call.put_array(format!("{p}shard_offset"), &shard.shard_offset);
    }
    if let Some(section) = &d.statistics {
        statistics(call, &format!("{p}stats."), section);
    }
    if let Some(section) = &d.extension_type {
        extension_type(call, &format!("{p}ext_type."), section);
    }
    if let Some(member) = &d.composite_member {
        put!(call, p, "member_role" = member.member_role.wire_byte());
    }
    Ok(())
}

fn layout(call: &Call, p: &str, layout: &LayoutDescriptor) -> Result {
    use LayoutDescriptor as L;
    match layout {
        L::RowMajor | L::ColMajor => {}
        L::Strided(l) => call.put_array(format!("{p}strides"), &l.strides),
        L::Tiled(l) => tiled(call, p, l),
        L::Morton(l) => call.put_array(format!("{p}morton_bits"), &l.morton_bits),
        L::Coo(l) => put!(call, p, "nnz" = l.nnz, "is_sorted" = u8::from(l.is_sorted)),
        L::Csr(l) => put!(call, p, "nnz" = l.nnz),
        L::Csc(l) => put!(call, p, "nnz" = l.nnz),
        L::Csf(l) => {
            put!(call, p, "nnz" = l.nnz);
            call.put_array(format!("{p}mode_order"), &l.mode_order);
        }
        L::BlockPaged(l) => put!(
            call,
            p,
            "page_size" = l.page_size,
            "num_pages" = l.num_pages,
            "paged_axis" = l.paged_axis,
            "num_seqs" = l.num_seqs,
            "kv_role" = l.kv_role.wire_byte(),
            "layer_index" = l.layer_index.unwrap_or(ABSENT),
            "block_table_index_type" = l.block_table_index_type.wire_byte(),
        ),
        L::Composite(l) => put!(
            call,
            p,
            "composition_rule" = l.rule.rule_byte(),
            "combine_op" = l.rule.combine_op_byte(),
            "member_count" = l.member_count,
        ),
        L::Hilbert(l) => put!(
            call,
            p,
            "hilbert_order" = l.hilbert_order,
            "hilbert_rank" = l.hilbert_rank,
        ),
        _ => return unsupported("a layout that strict mode does not admit"),
    }
    Ok(())
}

fn tiled(call: &Call, p: &str, l: &TiledLayout) {
    call.put_array(format!("{p}tile_shape"), &l.tile_shape);
    put!(call, p, "outer_layout" = l.outer_layout);
    put!(call, p, "inner_layout" = l.inner_layout);
    if let Some(outer) = &l.outer_strides {
        call.put_array(format!("{p}outer_strides"), &outer.strides);
    }
    if let Some(inner) = &l.inner_strides {
        call.put_array(format!("{p}inner_strides"), &inner.strides);
    }
    if let Some(nested) = &l.inner_tiled {
        tiled(call, &format!("{p}inner."), nested);
    }
}

fn quantization(call: &Call, p: &str, payload: &[u8]) -> Result {
    use QuantizationDescriptor as Q;
    let (scheme, _) = Q::decode(payload)?;
    // The version has no getter, but the payload that holds it is public.
    put!(call, p, "scheme_version" = payload[1]);
    put!(call, p, "scheme_tag" = scheme.scheme_tag().tag());
    match &scheme {
        Q::PerTensorAffine(q) => {
            put!(call, p, "quant.flags" = 0, "zero_point" = q.zero_point());
            call.put_number(format!("{p}scale"), q.scale().into());
        }
        Q::PerChannelAffine(q) => put!(
            call,
            p,
            "quant.flags" = u8::from(q.is_symmetric()),
            "axis" = q.axis(),
            "scale_buffer_index" = q.scale_buffer_index(),
            "zero_point_buffer_index" = q.zero_point_buffer_index().unwrap_or(ABSENT),
            "scale_type_tag" = q.scale_type().tag(),
        ),
        Q::PerBlockAffine(q) => put!(
            call,
            p,
            "quant.flags" = u8::from(q.is_symmetric()),
            "axis" = q.axis(),
            "block_size" = q.block_size(),
            "scale_buffer_index" = q.scale_buffer_index(),
            "zero_point_buffer_index" = q.zero_point_buffer_index().unwrap_or(ABSENT),
            "scale_type_tag" = q.scale_type().tag(),
        ),
        Q::Nf4(q) => blocks(call, p, q.axis(), q.block_size(), q.scale_buffer_index()),
        Q::Mxfp(q) => blocks(call, p, q.axis(), q.block_size(), q.scale_buffer_index()),
    }
    Ok(())
}

fn blocks(call: &Call, p: &str, axis: u32, block_size: u32, scales: u32) {
    put!(call, p, "quant.flags" = 0, "axis" = axis);
    put!(call, p, "block_size" = block_size);
    put!(call, p, "scale_buffer_index" = scales);
}

fn statistics(call: &Call, p: &str, s: &Statistics) {
    put!(
        call,
        p,
        "computed_mask" = s.computed_mask.0,
        "nnz" = s.nnz,
        "nm_n" = s.nm_n,
        "nm_m" = s.nm_m,
        "has_nan" = u8::from(s.has_nan),
        "has_inf" = u8::from(s.has_inf),
    );
    for (name, value) in [
        ("sparsity_ratio", s.sparsity_ratio),
        ("value_min", s.value_min),
        ("value_max", s.value_max),
        ("value_abs_max", s.value_abs_max),
        ("value_mean", s.value_mean),
        ("value_stddev", s.value_stddev),
    ] {
        call.put_number(format!("{p}{name}"), value);
    }
}

fn extension_type(call: &Call, p: &str, e: &ExtensionTypeDescriptor) {
    put!(
        call,
        p,
        "bit_width" = e.bit_width,
        "packing_factor" = e.packing_factor,
        "is_float" = u8::from(e.is_float),
        "is_signed" = u8::from(e.is_signed),
        "sign_bits" = e.sign_bits,
        "exponent_bits" = e.exponent_bits,
        "mantissa_bits" = e.mantissa_bits,
        "exponent_bias" = e.exponent_bias,
        "has_nan" = u8::from(e.has_nan),
        "has_inf" = u8::from(e.has_inf),
    );
}
