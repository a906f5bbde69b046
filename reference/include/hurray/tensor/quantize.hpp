// Whole tensors to and from the five quantization schemes.
#pragma once

#include <optional>
#include <span>

#include "hurray/tensor/view.hpp"

namespace hurray {

/// The storage type of a QuantizeSpec that names none: uint4 for NF4, and int8 for the others.
ElementType usual_storage(Scheme scheme);

/// The form that quantize() is to give a tensor. It chooses the scales and zero points itself.
struct QuantizeSpec {
  Scheme scheme = Scheme::PerBlockAffine;         ///< Decides which members apply.
  std::optional<ElementType> storage = {};        ///< Or else usual_storage().
  std::uint32_t axis = 0;                         ///< For every scheme but per-tensor.
  std::uint32_t block_size = 32;                  ///< For per-block, NF4 and MXFP.
  bool symmetric = true;                          ///< For the affine schemes.
  ElementType scale_type = ElementType::Float32;  ///< For per-block.
  Layout layout = RowMajor{};                     ///< Of the result, as for relayout().

  /// For symmetric affine schemes with signed storage: use the most negative code too, which makes
  /// the steps finer and some scales negative (Affine::choose_full_range).
  bool full_range = false;

  /// The type that the codes will have: `storage`, or else the scheme's usual one.
  ElementType storage_type() const { return storage.value_or(usual_storage(scheme)); }
};

/// Quantizes the values of a real tensor in any layout, taken as float32. Each scheme's `choose`
/// and `quantize` say how scales are picked and values rounded. A NaN or an infinity that the
/// scheme cannot hold is an error that names the element.
Result<Tensor> quantize(const Tensor& tensor, const QuantizeSpec& spec,
                        const ViewOptions& options = {});

/// The values of a quantized tensor or a composite, worked out in float32 and rounded to `type`:
/// float16, bfloat16, float32 or float64. Any other real tensor is converted.
Result<Tensor> dequantize(const Tensor& tensor, ElementType type = ElementType::Float32,
                          const Layout& layout = RowMajor{}, const ViewOptions& options = {});

/// As quantize(), in the caller's memory: the codes, then any scales, then any zero points.
/// relayout_into() says how `buffers` are used.
Result<Tensor> quantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                             const QuantizeSpec& spec, const ViewOptions& options = {});

/// As dequantize(), in the caller's memory. relayout_into() says how `buffers` are used.
Result<Tensor> dequantize_into(std::span<const Buffer> buffers, const Tensor& tensor,
                               ElementType type = ElementType::Float32,
                               const Layout& layout = RowMajor{}, const ViewOptions& options = {});

}  // namespace hurray
