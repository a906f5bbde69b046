//! Every validator that hurray-core documents for a descriptor, none of which `decode` calls.

use hurray_core::layout::validate_layout_tag_strict;
use hurray_core::{
    byte_address_from_element_offset, validate_axis, validate_buffer_placement,
    validate_colocation, CompositeValidator, ElementType, QuantizationDescriptor, TensorDescriptor,
};

use crate::call::{Refusal, Result};

pub fn decode(bytes: &[u8]) -> Result<TensorDescriptor> {
    let descriptor = TensorDescriptor::decode(bytes)?;
    check(&descriptor)?;
    Ok(descriptor)
}

pub fn check(d: &TensorDescriptor) -> Result {
    validate_layout_tag_strict(d.layout.tag())?;
    d.layout.validate_against_shape(&d.shape)?;
    if d.layout.is_virtual() {
        CompositeValidator::new(d)?;
        return Ok(());
    }
    validate_colocation(&d.buffers)?;
    // The crate checks byte_offset when it is asked for an address. An offset at the very end is
    // left alone, since a descriptor may have that while no byte may.
    let size = d.buffers[0].byte_size();
    if d.byte_offset != size {
        byte_address_from_element_offset(0, d.byte_offset, ElementType::Uint8, size)?;
    }
    match &d.quantization {
        Some(payload) => quantization(d, &QuantizationDescriptor::decode(payload)?.0),
        None => Ok(()),
    }
}

fn quantization(d: &TensorDescriptor, scheme: &QuantizationDescriptor) -> Result {
    use QuantizationDescriptor as Q;
    if !scheme.is_valid_storage_type(d.element_type) {
        return Err(Refusal::Reject("is_valid_storage_type is false".into()));
    }
    validate_buffer_placement(scheme, &d.buffers, 0)?;
    let extent = |axis: u32| {
        validate_axis(axis, d.shape.rank() as u32).map(|()| d.shape.dims()[axis as usize])
    };
    match scheme {
        Q::PerTensorAffine(q) => q.validate_zero_point_for(d.element_type)?,
        Q::PerChannelAffine(q) => validate_axis(q.axis(), d.shape.rank() as u32)?,
        Q::PerBlockAffine(q) => q.validate_against_shape_axis(extent(q.axis())?)?,
        Q::Nf4(q) => q.validate_against_shape_axis(extent(q.axis())?)?,
        Q::Mxfp(q) => q.validate_against_shape_axis(extent(q.axis())?)?,
    }
    Ok(())
}
