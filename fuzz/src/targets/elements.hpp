// What the tensor and quantization targets share.
#pragma once

#include <bit>
#include <cmath>

#include "checks.hpp"
#include "hurray/tensor/relayout.hpp"

namespace hurray::fuzz {

/// Equal, or both NaN.
inline bool same_number(const Number& a, const Number& b) {
  return a == b || to_string(a) == to_string(b);
}

/// What `convert` gives on the plain path. Every fast path must give the same bytes or error.
inline Result<Tensor> on_every_path(ViewOptions options,
                                    FunctionRef<Result<Tensor>(const ViewOptions&)> convert) {
  options.path = CodePath::Plain;
  Result<Tensor> plain = convert(options);
  for (const CodePath path : fast_paths()) {
    options.path = path;
    const Result<Tensor> fast = convert(options);
    HURRAY_PROPERTY(fast.ok() == plain.ok());
    HURRAY_PROPERTY(plain ? same(*fast, *plain)
                          : fast.error().to_string() == plain.error().to_string());
  }
  return plain;
}

inline Result<Tensor> checked_relayout(const Tensor& tensor, const Layout& layout,
                                       const ViewOptions& options) {
  Result<Tensor> copy =
      on_every_path(options, [&](auto& path) { return relayout(tensor, layout, path); });
  if (!copy || !copy->members.empty()) return copy;
  // What the caller's memory held before must not show through.
  std::vector<Buffer> used;
  for (const Buffer& buffer : copy->buffers) {
    std::ranges::fill(used.emplace_back(*Buffer::allocate(buffer.size())).writable_bytes(), 0xA5);
  }
  const Result<Tensor> in_place = relayout_into(used, tensor, layout, options);
  HURRAY_PROPERTY(!in_place || same_data(*in_place, *copy));
  return copy;
}

inline ViewOptions view_options(Settings& settings, const Tensor& tensor) {
  ViewOptions options{.mode = settings.one_of({Mode::Strict, Mode::Permissive}),
                      .memory_limit = kMemoryLimit};
  const auto* paged = std::get_if<BlockPaged>(&tensor.descriptor.layout);
  if (settings.flag() && paged != nullptr && paged->num_seqs > 0 && paged->num_seqs <= 64) {
    // As many tokens as each sequence's pages hold, until they run out.
    const Result<PagedView> view = PagedView::open(tensor, options.mode);
    std::uint64_t left = tensor.descriptor.shape[0];
    SequenceLengths& lengths = options.sequence_lengths.emplace();
    for (std::uint32_t s = 0; s < paged->num_seqs; ++s) {
      left -= lengths.emplace_back(view ? std::min(left, view->capacity(s)) : left);
    }
  }
  return options;
}

inline Layout target_layout(Settings& settings, std::size_t rank) {
  const Shape tile(rank, settings.one_of<std::uint64_t>({2, 3, 8}));
  const Tiled tiled{{{tile, LayoutTag::RowMajor, LayoutTag::ColumnMajor}}};
  const Tiled nested{
      {{Shape(rank, 4), LayoutTag::ColumnMajor, LayoutTag::Tiled}, {Shape(rank, 2)}}};
  return settings.one_of<Layout>({RowMajor{}, ColumnMajor{}, Strided{}, tiled, Tiled{{{tile}}},
                                  nested, Morton{}, Hilbert{}, Coo{}, Csr{}, Csc{}, Csf{},
                                  BlockPaged{.page_size = 2},
                                  BlockPaged{.page_size = 4, .index_type = PageIndexType::UInt64},
                                  Composite{CompositionRule::Partition, CombineOp::None, 2},
                                  Composite{CompositionRule::Overlay, CombineOp::Add, 1}});
}

}  // namespace hurray::fuzz
