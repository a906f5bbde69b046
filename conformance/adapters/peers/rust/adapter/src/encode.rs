//! The `encode` operation: the request's fields go through the crate's constructors.

use hurray_core::layout::*;
use hurray_core::{
    BufferHandle, CompositeMemberDescriptor, DeviceTag, ElementType, ExtensionTypeDescriptor,
    MemberRole, MemoryClass, Mxfp, Nf4, PerBlockAffine, PerChannelAffine, PerTensorAffine,
    QuantizationDescriptor, QuantizationSchemeTag, Shape, ShardDescriptor, Statistics,
    StatisticsMask, SyncMode, TensorDescriptor, DESCRIPTOR_VERSION_MAJOR, DESCRIPTOR_VERSION_MINOR,
};

use crate::call::{Call, Refusal, Result};
use crate::fields::ABSENT;

pub fn encode(call: &Call) -> Result {
    let buffers = (0..call.get("buffer_count")).map(|i| handle(call, i));
    let scheme = call.has("scheme_tag").then(|| quantization(call));
    let shard = call
        .has("parent_shape[0]")
        .then(|| ShardDescriptor::new(call.array("parent_shape"), call.array("shard_offset")));
    let extension = call.has("ext_type.bit_width").then(|| extension_type(call));
    let mut descriptor = TensorDescriptor::new(
        DESCRIPTOR_VERSION_MAJOR,
        DESCRIPTOR_VERSION_MINOR,
        ElementType::from_tag(call.get("type_tag"))?,
        Shape::new(call.array("shape"))?,
        call.get("byte_offset"),
        layout(call)?,
        buffers.collect::<Result<_>>()?,
        scheme.transpose()?.map(|scheme| scheme.encode_to_vec()),
        shard.transpose()?,
        call.has("stats.computed_mask").then(|| statistics(call)),
        extension.transpose()?,
    )?;
    if call.has("member_role") {
        let role = MemberRole::from_wire(call.get("member_role"))?;
        descriptor = descriptor.with_composite_member(CompositeMemberDescriptor::new(role));
    }
    call.put_bytes("bytes", &descriptor.encode()?);
    Ok(())
}

fn handle(call: &Call, i: usize) -> Result<BufferHandle> {
    let field = |name| format!("buffer[{i}].{name}");
    Ok(BufferHandle::with_memory_class(
        call.get(field("byte_size")),
        call.get(field("alignment")),
        DeviceTag::from_byte(call.get(field("device_tag")))?,
        SyncMode::from_byte(call.get(field("sync_mode")))?,
        MemoryClass::from_byte(call.get(field("memory_class")))?,
    )?)
}

fn layout(call: &Call) -> Result<LayoutDescriptor> {
    use LayoutDescriptor as L;
    Ok(match call.get("layout_tag") {
        TAG_ROW_MAJOR => L::RowMajor,
        TAG_COL_MAJOR => L::ColMajor,
        TAG_STRIDED => L::Strided(StridedLayout::new(call.array("strides"))),
        TAG_TILED => L::Tiled(tiled(call, "")?),
        TAG_MORTON => L::Morton(MortonLayout::new(call.array("morton_bits"))?),
        TAG_COO => L::Coo(CooLayout::new(call.get("nnz"), call.flag("is_sorted"))),
        TAG_CSR => L::Csr(CsrLayout::new(call.get("nnz"))),
        TAG_CSC => L::Csc(CscLayout::new(call.get("nnz"))),
        TAG_CSF => L::Csf(CsfLayout::new(call.get("nnz"), call.array("mode_order"))),
        TAG_BLOCK_PAGED => L::BlockPaged(block_paged(call)?),
        TAG_COMPOSITE => L::Composite(CompositeLayout::new(
            CompositionRule::from_wire(call.get("composition_rule"), call.get("combine_op"))?,
            call.get("member_count"),
        )?),
        TAG_HILBERT => L::Hilbert(HilbertLayout::new(
            call.get("hilbert_order"),
            call.get("hilbert_rank"),
        )?),
        tag => L::PrivateExtension(PrivateExtensionLayout::new(
            tag,
            call.get("extension_layout_id"),
            call.bytes("extension_data").to_vec(),
        )?),
    })
}

fn tiled(call: &Call, p: &str) -> Result<Box<TiledLayout>> {
    let outer = call.get(format!("{p}outer_layout"));
    let inner = call.get(format!("{p}inner_layout"));
    let array = |name| call.array(format!("{p}{name}"));
    let nested = (inner == TAG_TILED).then(|| tiled(call, &format!("{p}inner.")));
    Ok(Box::new(TiledLayout::new(
        call.array(format!("{p}tile_shape")),
        outer,
        inner,
        (outer == TAG_STRIDED).then(|| OuterStrides::new(array("outer_strides"))),
        (inner == TAG_STRIDED).then(|| InnerStrides::new(array("inner_strides"))),
        nested.transpose()?,
    )?))
}

fn block_paged(call: &Call) -> Result<BlockPagedLayout> {
    let unknown = || Refusal::Reject("from_wire does not know the byte".into());
    Ok(BlockPagedLayout::new(
        call.get("page_size"),
        call.get("num_pages"),
        call.get("paged_axis"),
        call.get("num_seqs"),
        KvRole::from_wire(call.get("kv_role")).ok_or_else(unknown)?,
        Some(call.get("layer_index")).filter(|&layer| layer != ABSENT),
        BlockTableIndexType::from_wire(call.get("block_table_index_type")).ok_or_else(unknown)?,
    ))
}

fn quantization(call: &Call) -> Result<QuantizationDescriptor> {
    use {QuantizationDescriptor as Q, QuantizationSchemeTag as Tag};
    let axis = || call.get("axis");
    let block = || call.get("block_size");
    let scales = || call.get("scale_buffer_index");
    let zero_points = || call.get("zero_point_buffer_index");
    let symmetric = call.flag("quant.flags");
    Ok(match Tag::from_byte(call.get("scheme_tag"))? {
        Tag::PerTensorAffine => {
            let scale = call.get::<f64>("scale") as f32;
            Q::PerTensorAffine(PerTensorAffine::new(scale, call.get("zero_point"))?)
        }
        Tag::PerChannelAffine => Q::PerChannelAffine(if symmetric {
            PerChannelAffine::new_symmetric(axis(), scales())?
        } else {
            PerChannelAffine::new_asymmetric(axis(), scales(), zero_points())?
        }),
        Tag::PerBlockAffine => {
            let ty = ElementType::from_tag(call.get("scale_type_tag"))?;
            Q::PerBlockAffine(if symmetric {
                PerBlockAffine::new_symmetric(axis(), block(), scales(), ty)?
            } else {
                PerBlockAffine::new_asymmetric(axis(), block(), scales(), zero_points(), ty)?
            })
        }
        Tag::Nf4 => Q::Nf4(Nf4::new(axis(), block(), scales())?),
        Tag::Mxfp => Q::Mxfp(Mxfp::new(axis(), block(), scales())?),
    })
}

fn statistics(call: &Call) -> Statistics {
    Statistics {
        computed_mask: StatisticsMask(call.get("stats.computed_mask")),
        nnz: call.get("stats.nnz"),
        sparsity_ratio: call.get("stats.sparsity_ratio"),
        value_min: call.get("stats.value_min"),
        value_max: call.get("stats.value_max"),
        value_abs_max: call.get("stats.value_abs_max"),
        value_mean: call.get("stats.value_mean"),
        value_stddev: call.get("stats.value_stddev"),
        nm_n: call.get("stats.nm_n"),
        nm_m: call.get("stats.nm_m"),
        has_nan: call.flag("stats.has_nan"),
        has_inf: call.flag("stats.has_inf"),
    }
}

fn extension_type(call: &Call) -> hurray_core::Result<ExtensionTypeDescriptor> {
    ExtensionTypeDescriptor::new(
        call.get("ext_type.bit_width"),
        call.get("ext_type.packing_factor"),
        call.flag("ext_type.is_float"),
        call.flag("ext_type.is_signed"),
        call.get("ext_type.sign_bits"),
        call.get("ext_type.exponent_bits"),
        call.get("ext_type.mantissa_bits"),
        call.get("ext_type.exponent_bias"),
        call.flag("ext_type.has_nan"),
        call.flag("ext_type.has_inf"),
    )
}
