#include "hurray/layout/block_paged.hpp"

#include "core/polling.hpp"

namespace hurray {
namespace {

constexpr Clause kTokenCounts = "paged.token-counts"_clause;

std::string show_layer(std::uint64_t layer) { return layer == kNoLayer ? "none" : cat(layer); }

std::uint64_t index_entry(const BlockPaged& paged, ByteSpan array, std::uint64_t i) {
  return paged.index_type == PageIndexType::UInt32 ? load_entry<std::uint32_t>(array, i)
                                                   : load_entry<std::uint64_t>(array, i);
}

std::uint64_t seq_ptr(const BlockPaged& paged, BufferSpans buffers, std::uint64_t sequence) {
  return index_entry(paged, buffers[2], sequence);
}

}  // namespace

std::string name(KvRole role) {
  switch (role) {
    case KvRole::Key: return "key";
    case KvRole::Value: return "value";
    case KvRole::Fused: return "fused";
  }
  return hex(tag_byte(role));
}

std::string name(PageIndexType type) {
  switch (type) {
    case PageIndexType::UInt32: return "uint32";
    case PageIndexType::UInt64: return "uint64";
  }
  return hex(tag_byte(type));
}

Status BlockPaged::read(WireReader& in, std::size_t /*rank*/) {
  page_size = in.read<std::uint32_t>("page_size");
  num_pages = in.read<std::uint64_t>("num_pages");
  paged_axis = in.read<std::uint32_t>("paged_axis");
  num_seqs = in.read<std::uint32_t>("num_seqs");
  kv_role = in.read<KvRole>("kv_role", show_name<KvRole>);
  layer_index = in.read<std::uint32_t>("layer_index", show_layer);
  index_type = in.read<PageIndexType>("block_table_index_type", show_name<PageIndexType>);
  in.read_reserved("block-paged._reserved", 6, "paged.reserved"_clause);
  return in.status();
}

void BlockPaged::write(WireWriter& out) const {
  out.write(page_size);
  out.write(num_pages);
  out.write(paged_axis);
  out.write(num_seqs);
  out.write(kv_role);
  out.write(layer_index);
  out.write(index_type);
  out.write_zeros(6);
}

Status BlockPaged::validate(const Shape& shape) const {
  HURRAY_REQUIRE(shape.size() == 3, "paged.rank"_clause, InvalidLayout, "rank", "3 for block-paged",
                 shape.size());
  HURRAY_REQUIRE(page_size > 0, "paged.page-size"_clause, InvalidLayout, "page_size", "at least 1",
                 0);
  HURRAY_REQUIRE(paged_axis == 0, "paged.axis"_clause, InvalidLayout, "paged_axis", 0, paged_axis);
  HURRAY_REQUIRE(kv_role <= KvRole::Fused, "paged.kv-role"_clause, InvalidLayout, "kv_role",
                 "0x00, 0x01 or 0x02", name(kv_role));
  HURRAY_REQUIRE(index_type <= PageIndexType::UInt64, "paged.index-type"_clause, InvalidLayout,
                 "block_table_index_type", "0x00 or 0x01", name(index_type));
  HURRAY_REQUIRE(index_type == PageIndexType::UInt64 || num_pages <= UINT32_MAX,
                 "paged.index-width"_clause, InvalidLayout, "num_pages",
                 "below 2^32 with uint32 indices", num_pages);
  return {};
}

Checked BlockPaged::pool_elements(const Shape& shape) const {
  return volume({num_pages, page_size, shape[1], shape[2]});
}

Result<BufferSizes> BlockPaged::index_sizes(const Shape& shape) const {
  HURRAY_ASSIGN(
      const auto table,
      (Checked(ceil_div(shape[0], page_size)) * index_width()).size("the size of block_table"));
  return BufferSizes{table, (std::uint64_t{num_seqs} + 1) * index_width()};
}

Status BlockPaged::check(const Shape& shape, BufferSpans buffers) const {
  const auto pointer = [&](std::uint64_t s) { return seq_ptr(*this, buffers, s); };
  HURRAY_REQUIRE(pointer(0) == 0, "paged.pointer-start"_clause, InvalidIndexData, "seq_ptr[0]", 0,
                 pointer(0));
  for (std::uint64_t s = 1; s <= num_seqs; ++s) {
    HURRAY_REQUIRE(pointer(s) >= pointer(s - 1), "paged.pointer-monotonic"_clause, InvalidIndexData,
                   indexed("seq_ptr", s), cat("at least ", pointer(s - 1)), pointer(s));
  }
  const std::uint64_t pages = pointer(num_seqs);
  const std::uint64_t table_length = buffers[1].size() / index_width();
  HURRAY_REQUIRE(pages <= table_length, "paged.pointer-end"_clause, InvalidIndexData,
                 indexed("seq_ptr", num_seqs), cat("the length of block_table, ", table_length),
                 pages);
  for (std::uint64_t k = 0; k < pages; ++k) {
    HURRAY_TRY(poll_stop_at(k));
    const std::uint64_t page = index_entry(*this, buffers[1], k);
    HURRAY_REQUIRE(page < num_pages, "paged.page-bounds"_clause, InvalidIndexData,
                   indexed("block_table", k), cat("less than ", num_pages), page);
  }
  HURRAY_ASSIGN(const auto room, (Checked(pages) * page_size).size("the room in the pages"));
  HURRAY_REQUIRE(shape[0] <= room, kTokenCounts, InvalidIndexData, "shape[0]",
                 cat("at most the ", room, " tokens that the sequences' pages hold"), shape[0]);
  return {};
}

std::uint64_t BlockPaged::capacity(BufferSpans buffers, std::uint32_t sequence) const {
  const std::uint64_t first = seq_ptr(*this, buffers, sequence);
  return (seq_ptr(*this, buffers, std::uint64_t{sequence} + 1) - first) * page_size;
}

std::uint64_t BlockPaged::slot(BufferSpans buffers, std::uint32_t sequence,
                               std::uint64_t token) const {
  const std::uint64_t logical_page = seq_ptr(*this, buffers, sequence) + token / page_size;
  return index_entry(*this, buffers[1], logical_page) * page_size + token % page_size;
}

std::int64_t BlockPaged::offset(const Shape& shape, std::uint64_t slot, std::uint64_t head,
                                std::uint64_t dim) {
  return static_cast<std::int64_t>((slot * shape[1] + head) * shape[2] + dim);
}

Result<SequenceLengths> BlockPaged::sequence_lengths(
    const Shape& shape, BufferSpans buffers, const std::optional<SequenceLengths>& given) const {
  SequenceLengths lengths;
  if (given) {
    lengths = *given;
  } else if (num_seqs == 1) {
    lengths = {shape[0]};
  } else {
    HURRAY_REQUIRE(seq_ptr(*this, buffers, num_seqs) * page_size == shape[0], kTokenCounts,
                   InvalidArgument, "sequence_lengths",
                   "a token count for each sequence, since not every page is full", "missing");
    for (std::uint32_t s = 0; s < num_seqs; ++s) lengths.push_back(capacity(buffers, s));
  }
  HURRAY_REQUIRE(lengths.size() == num_seqs, kTokenCounts, InvalidArgument,
                 "the length of sequence_lengths", num_seqs, lengths.size());
  std::uint64_t total = 0;
  for (std::uint32_t s = 0; s < num_seqs; ++s) {
    HURRAY_REQUIRE(lengths[s] <= capacity(buffers, s), kTokenCounts, InvalidArgument,
                   indexed("sequence_lengths", s), cat("at most ", capacity(buffers, s)),
                   lengths[s]);
    total += lengths[s];
  }
  HURRAY_REQUIRE(total == shape[0], kTokenCounts, InvalidArgument, "the sum of sequence_lengths",
                 shape[0], total);
  return lengths;
}

}  // namespace hurray
