#include "fast/cells.hpp"

#include <cstring>
#include <type_traits>

namespace hurray::kernels {
namespace {

template <std::size_t kValue>
using Constant = std::integral_constant<std::size_t, kValue>;

// Calls `work` with a cell's size: as a constant if it is a usual one, which makes each copy one
// load and one store.
template <typename Work>
auto with_cell_size(std::size_t size, Work work) {
  switch (size) {
    case 1: return work(Constant<1>());
    case 2: return work(Constant<2>());
    case 4: return work(Constant<4>());
    case 8: return work(Constant<8>());
    case 16: return work(Constant<16>());
    default: return work(size);
  }
}

// For steps that cost no more than a turn of a loop.
template <typename Work>
void for_each_unrolled(std::size_t count, const Work work) {
  std::size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    work(i);
    work(i + 1);
    work(i + 2);
    work(i + 3);
  }
  for (; i < count; ++i) work(i);
}

template <typename Work>
void with_small_width(std::uint32_t width, Work work) {
  switch (width) {
    case 1: return work(Constant<1>());
    case 2: return work(Constant<2>());
    case 4: return work(Constant<4>());
    default: return work(Constant<6>());
  }
}

// A 6-bit element may reach into the next byte. If it does not, its own byte stands in for that
// one, which need not exist.
template <std::size_t kWidth>
struct Bits {
  static constexpr unsigned kMask = (1U << kWidth) - 1;

  Bits(std::uint8_t* base, std::ptrdiff_t offset)
      : byte(base + ((offset * std::ptrdiff_t{kWidth}) >> 3)),
        shift(static_cast<unsigned>(offset * std::ptrdiff_t{kWidth}) & 7) {}

  std::uint8_t* last() const { return byte + (shift + kWidth - 1) / 8; }

  unsigned get() const { return ((kWidth == 6 ? *byte | *last() << 8 : *byte) >> shift) & kMask; }

  void set(unsigned value) const {
    if (kWidth == 1) value = value != 0 ? 1 : 0;
    const unsigned kept = ~(kMask << shift);
    const unsigned bits = (value & kMask) << shift;
    if (kWidth == 6) *last() = static_cast<std::uint8_t>((*last() & kept >> 8) | bits >> 8);
    *byte = static_cast<std::uint8_t>((*byte & kept) | bits);
  }

  std::uint8_t* byte;
  unsigned shift;
};

template <typename OffsetOf>
void read_small(const Memory memory, std::size_t count, OffsetOf offset_of, std::uint8_t* cells) {
  with_small_width(memory.width, [=]<std::size_t kWidth>(Constant<kWidth> /*width*/) {
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned bits = Bits<kWidth>(memory.base, offset_of(i)).get();
      cells[i] = static_cast<std::uint8_t>((bits ^ memory.sign) - memory.sign);
    }
  });
}

template <typename OffsetOf>
void write_small(const Memory memory, std::size_t count, OffsetOf offset_of,
                 const std::uint8_t* cells) {
  if (count == 0) return;
  std::unique_lock<std::mutex> lock;
  if (memory.shared_bytes != nullptr) lock = std::unique_lock(*memory.shared_bytes);
  with_small_width(memory.width, [=]<std::size_t kWidth>(Constant<kWidth> /*width*/) {
    for (std::size_t i = 0; i < count; ++i) Bits<kWidth>(memory.base, offset_of(i)).set(cells[i]);
  });
}

auto counting_from(std::ptrdiff_t first) {
  return [=](std::size_t i) { return first + static_cast<std::ptrdiff_t>(i); };
}

// A run of small elements: some up to the start of a byte, then whole steps, and then the rest.
struct SmallRun {
  SmallRun(std::ptrdiff_t first, std::size_t count)
      : head(std::min(count, static_cast<std::size_t>(-first & 7))),
        body((count - head) / kStep * kStep),
        tail(count - head - body),
        body_offset(first + static_cast<std::ptrdiff_t>(head)),
        tail_offset(body_offset + static_cast<std::ptrdiff_t>(body)) {}

  std::size_t head, body, tail;
  std::ptrdiff_t body_offset, tail_offset;
};

template <typename Offset>
void gather_by(const Memory& memory, std::ptrdiff_t first, std::span<const Offset> offsets,
               std::uint8_t* cells) {
  const auto offset_of = [=](std::size_t i) { return first + offsets[i]; };
  if (memory.width < 8) return read_small(memory, offsets.size(), offset_of, cells);
  with_cell_size(memory.cell(), [=, base = memory.base](auto size) {
    for_each_unrolled(offsets.size(), [=](std::size_t i) {
      std::memcpy(cells + i * size, base + offset_of(i) * static_cast<std::ptrdiff_t>(size), size);
    });
  });
}

template <typename Offset>
void scatter_by(const Memory& memory, std::ptrdiff_t first, std::span<const Offset> offsets,
                const std::uint8_t* cells) {
  const auto offset_of = [=](std::size_t i) { return first + offsets[i]; };
  if (memory.width < 8) return write_small(memory, offsets.size(), offset_of, cells);
  with_cell_size(memory.cell(), [=, base = memory.base](auto size) {
    for_each_unrolled(offsets.size(), [=](std::size_t i) {
      std::memcpy(base + offset_of(i) * static_cast<std::ptrdiff_t>(size), cells + i * size, size);
    });
  });
}

}  // namespace

void read_run(const Simd& simd, const Memory& memory, std::ptrdiff_t first, std::size_t count,
              std::uint8_t* cells) {
  if (memory.width >= 8) {
    std::memcpy(cells, memory.at(first), count * memory.cell());
    return;
  }
  if (first % 8 == 0 && count % kStep == 0) {
    return simd.unpack(memory.width, memory.sign, memory.at(first), count, cells);
  }
  const SmallRun run(first, count);
  read_small(memory, run.head, counting_from(first), cells);
  simd.unpack(memory.width, memory.sign, memory.at(run.body_offset), run.body, cells + run.head);
  read_small(memory, run.tail, counting_from(run.tail_offset), cells + run.head + run.body);
}

void write_run(const Simd& simd, const Memory& memory, std::ptrdiff_t first, std::size_t count,
               const std::uint8_t* cells) {
  if (memory.width >= 8) {
    std::memcpy(memory.at(first), cells, count * memory.cell());
    return;
  }
  const SmallRun run(first, count);
  write_small(memory, run.head, counting_from(first), cells);
  simd.pack(memory.width, cells + run.head, run.body, memory.at(run.body_offset));
  write_small(memory, run.tail, counting_from(run.tail_offset), cells + run.head + run.body);
}

void gather_cells(const Memory& memory, std::ptrdiff_t first,
                  std::span<const std::ptrdiff_t> offsets, std::uint8_t* cells) {
  gather_by(memory, first, offsets, cells);
}

void gather_cells(const Memory& memory, std::ptrdiff_t first,
                  std::span<const std::uint16_t> offsets, std::uint8_t* cells) {
  gather_by(memory, first, offsets, cells);
}

void scatter_cells(const Memory& memory, std::ptrdiff_t first,
                   std::span<const std::ptrdiff_t> offsets, const std::uint8_t* cells) {
  scatter_by(memory, first, offsets, cells);
}

void scatter_cells(const Memory& memory, std::ptrdiff_t first,
                   std::span<const std::uint16_t> offsets, const std::uint8_t* cells) {
  scatter_by(memory, first, offsets, cells);
}

}  // namespace hurray::kernels
