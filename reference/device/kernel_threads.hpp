// What one thread of each dequantization kernel does. kernels.cu runs these on a GPU, and
// run_on_host() runs the same functions for every thread index.
#pragma once

#include "device/kernel_numbers.hpp"

namespace hurray::device::kernel {

// ---- One element, with every special case -------------------------------------------------------

HURRAY_KERNEL_FUNCTION std::uint32_t load_code(const Job& job, std::int64_t offset) {
  const std::uint32_t width = job.formula.width;
  const std::int64_t bit = offset * width;
  // The shift rounds down, as a negative offset needs.
  const std::uint8_t* first = job.operands[kCodes] + (bit >> 3);
  const auto skipped = static_cast<std::uint32_t>(bit & 7);
  return (load_bytes(first, (skipped + width + 7) / 8) >> skipped) & (~0U >> (32 - width));
}

HURRAY_KERNEL_FUNCTION float load_scale(const Job& job, std::uint64_t entry) {
  const Formula& f = job.formula;
  const std::uint32_t bits =
      f.scale_size == 0 ? f.scale_bits
                        : load_bytes(job.operands[kScales] + entry * f.scale_size, f.scale_size);
  if (!f.scale_is_e8m0 || (bits != 0x00 && bits != 0xFF)) return decode_any(f.scale_fields, bits);
  // The two reserved codes (ruling e8m0-zero). Threads that race here all store the same word.
  if (job.operands[kFault] != nullptr) store_aligned(job.operands[kFault], std::uint32_t{1});
  return bits_as<float>(bits == 0x00 ? 0x00400000U : kNanBits);
}

/// The plain path keeps a NaN's sign and drops its payload. A GPU would keep neither.
HURRAY_KERNEL_FUNCTION bool nan_is_negative(const Formula& f, float scale, float level) {
  if (!is_nan(scale) && !is_nan(level)) return f.invalid_is_negative;
  const bool from_scale = is_nan(scale) && (f.nan_scale_wins || !is_nan(level));
  return (bits_as<std::uint32_t>(from_scale ? scale : level) & kSignBit) != 0;
}

HURRAY_KERNEL_FUNCTION void store_nan(const Job& job, std::uint64_t index, bool negative) {
  std::uint8_t* values = job.operands[kValues];
  const std::uint32_t sign = negative ? kSignBit : 0;
  const Output output = job.formula.output;
  if (output == Output::Float64) {
    store_aligned(values + index * 8, std::uint64_t{sign | 0x7FF80000} << 32);
  } else if (output == Output::Float32) {
    store_aligned(values + index * 4, sign | kNanBits);
  } else {
    const std::uint32_t quiet = output == Output::Float16 ? 0x7E00 : 0x7FC0;
    store_aligned(values + index * 2, static_cast<std::uint16_t>((sign >> 16) | quiet));
  }
}

HURRAY_KERNEL_FUNCTION void store_number(const Job& job, std::uint64_t index, float value) {
  std::uint8_t* values = job.operands[kValues];
  const Output output = job.formula.output;
  if (output == Output::Float64) {
    store_aligned(values + index * 8, double{value});
  } else if (output == Output::Float32) {
    store_aligned(values + index * 4, value);
  } else {
    const std::uint32_t pair = output == Output::Float16 ? narrow_pair<Output::Float16>(value, 0)
                                                         : narrow_pair<Output::BFloat16>(value, 0);
    store_aligned(values + index * 2, static_cast<std::uint16_t>(pair));
  }
}

/// Writes value `index`, from the code at `offset` and the parameters at `entry`.
HURRAY_KERNEL_FUNCTION void convert_element(const Job& job, std::uint64_t index,
                                            std::int64_t offset, std::uint64_t entry) {
  const Formula& f = job.formula;
  const std::uint32_t code = load_code(job, offset);
  const float scale = load_scale(job, entry);
  float level = 0;
  float value = 0;
  if (f.codes == Codes::Integer) {
    const std::int32_t zero_point =
        f.has_zero_points
            ? static_cast<std::int32_t>(load_bytes(job.operands[kZeroPoints] + entry * 4, 4))
            : f.zero_point;
    const std::int64_t number = std::int64_t{code ^ f.sign_bit} - f.sign_bit;
    value = formula::affine<std::int64_t>(scale, number, zero_point);
  } else {
    level = f.codes == Codes::Nf4 ? f.levels[code] : decode_any(f.code_fields, code);
    value = formula::scaled(scale, level);
  }
  if (is_nan(value)) {
    store_nan(job, index, nan_is_negative(f, scale, level));
  } else {
    store_number(job, index, value);
  }
}

/// The kernel for whatever the chunk kernels cannot take. It is the only one that divides.
HURRAY_KERNEL_FUNCTION void element_thread(const Job& job, std::uint32_t block,
                                           std::uint32_t thread) {
  const Elements& e = job.elements;
  const std::uint64_t index = e.first + std::uint64_t{block} * kBlockThreads + thread;
  if (index >= e.end) return;
  std::uint64_t rest = index;
  std::int64_t offset = 0;
  std::uint64_t entry = 0;
  HURRAY_NO_UNROLL
  for (std::int32_t k = e.rank - 1; k >= 0; --k) {
    const std::uint64_t above = k == 0 ? 0 : rest / e.extents[k];
    const std::uint64_t at = rest - above * e.extents[k];
    offset += static_cast<std::int64_t>(at) * e.strides[k];
    entry += (k == e.axis ? at >> e.axis_shift : at) * e.entry_steps[k];
    rest = above;
  }
  convert_element(job, index, offset, entry);
}

// ---- Chunks: 16 bytes of output at a time -------------------------------------------------------

/// The parameter entry of a chunk's first element.
HURRAY_KERNEL_FUNCTION std::uint32_t first_entry(const Chunks& c, std::uint32_t chunk) {
  const std::uint32_t row = divide(chunk, c.inner);
  const std::uint32_t outer = divide(row, c.axis);
  return outer * c.outer_step + ((row - outer * c.axis.value) >> c.axis_shift) * c.axis_step +
         (chunk - row * c.inner.value) * c.inner_step;
}

/// A chunk's codes, of `Size` bytes, in as few loads as their alignment allows.
template <std::uint32_t Size>
HURRAY_KERNEL_FUNCTION Words<4> load_chunk(const std::uint8_t* codes, std::uint32_t chunk) {
  const std::uint8_t* at = codes + std::uint64_t{chunk} * Size;
  const auto byte = [](const std::uint8_t* p) {
    return std::uint32_t{load_aligned<std::uint8_t>(p)};
  };
  const auto half = [](const std::uint8_t* p) {
    return std::uint32_t{load_aligned<std::uint16_t>(p)};
  };
  if constexpr (Size == 16) {
    return load_aligned<Words<4>>(at);
  } else if constexpr (Size == 8) {
    const auto pair = load_aligned<Words<2>>(at);
    return {{pair.at[0], pair.at[1]}};
  } else if constexpr (Size == 6) {
    return {{half(at) | (half(at + 2) << 16), half(at + 4)}};
  } else if constexpr (Size == 4) {
    return {{load_aligned<std::uint32_t>(at)}};
  } else if constexpr (Size == 3) {
    return {{byte(at) | (byte(at + 1) << 8) | (byte(at + 2) << 16)}};
  } else {
    return {{Size == 2 ? half(at) : byte(at)}};
  }
}

template <std::uint32_t Width>
HURRAY_KERNEL_FUNCTION std::uint32_t code_at(const Words<4>& codes, std::uint32_t position) {
  const std::uint32_t word = position * Width / 32;
  const std::uint32_t bit = position * Width % 32;
  std::uint32_t window = codes.at[word] >> bit;
  if constexpr (32 % Width != 0) {
    if (bit + Width > 32) window |= codes.at[word + 1] << (32 - bit);
  }
  return window & ((1U << Width) - 1);
}

/// `N` parameters of `size` bytes each, `step` entries apart.
template <std::uint32_t N>
HURRAY_KERNEL_FUNCTION void load_parameters(const std::uint8_t* array, std::uint32_t size,
                                            std::uint32_t entry, std::uint32_t step,
                                            std::uint32_t (&bits)[N]) {
  if constexpr (N > 1) {
    if (step == 1 && size == 4) {  // Then `entry` is a multiple of N.
      HURRAY_UNROLL
      for (std::uint32_t j = 0; j < N; j += 4) {
        const auto four = load_aligned<Words<4>>(array + std::uint64_t{entry + j} * 4);
        HURRAY_UNROLL
        for (std::uint32_t k = 0; k < 4; ++k) bits[j + k] = four.at[k];
      }
      return;
    }
  }
  HURRAY_UNROLL
  for (std::uint32_t j = 0; j < N; ++j) {
    const std::uint8_t* at = array + std::uint64_t{entry + j * step} * size;
    if (size == 4) bits[j] = load_aligned<std::uint32_t>(at);
    if (size == 2) bits[j] = load_aligned<std::uint16_t>(at);
    if (size == 1) bits[j] = load_aligned<std::uint8_t>(at);
  }
}

/// What a thread reads for one chunk.
template <std::uint32_t Parameters>
struct Loaded {
  Words<4> codes;
  std::uint32_t scales[Parameters];
  std::uint32_t zero_points[Parameters];
};

/// Converts a chunk as if every number were ordinary, and clears `ordinary` if one is not: a NaN or
/// an infinity, a reserved scale, or a zero point that int32 arithmetic cannot take.
template <Codes C, std::uint32_t Width, Output O, std::uint32_t Parameters>
HURRAY_KERNEL_FUNCTION Words<4> convert_chunk(const Formula& f, const float* levels,
                                              const Loaded<Parameters>& loaded, bool& ordinary) {
  constexpr std::uint32_t kElements = kChunkElements<O>;
  float values[kElements];
  float scale = 0;
  std::int32_t zero_point = 0;
  HURRAY_UNROLL
  for (std::uint32_t j = 0; j < kElements; ++j) {
    if (j < Parameters) {
      const std::uint32_t p = j % Parameters;
      scale = decode_finite(f.scale_fields, loaded.scales[p]);
      ordinary &= magnitude_of(scale) <= f.scale_fields.largest;
      ordinary &= !f.scale_is_e8m0 || loaded.scales[p] != 0;
      if constexpr (C == Codes::Integer) {
        const bool fits = loaded.zero_points[p] + (1U << 30) < (1U << 31);
        ordinary &= fits;
        // Flipping a signed code's top bit adds `sign_bit` to it, so the zero point gets the same.
        zero_point = fits ? static_cast<std::int32_t>(loaded.zero_points[p] + f.sign_bit) : 0;
      }
    }
    const std::uint32_t code = code_at<Width>(loaded.codes, j);
    if constexpr (C == Codes::Integer) {
      values[j] = formula::affine(scale, static_cast<std::int32_t>(code ^ f.sign_bit), zero_point);
    } else if constexpr (C == Codes::Nf4) {
      values[j] = formula::scaled(scale, levels[code]);
    } else {
      const float level = decode_finite(f.code_fields, code);
      if constexpr (Width == 8) ordinary &= magnitude_of(level) <= f.code_fields.largest;
      values[j] = formula::scaled(scale, level);
    }
  }
  Words<4> result = {};
  HURRAY_UNROLL
  for (std::uint32_t k = 0; k < 4; ++k) {
    if constexpr (O == Output::Float32) {
      result.at[k] = bits_as<std::uint32_t>(values[k]);
    } else {
      result.at[k] = narrow_pair<O>(values[2 * k], values[2 * k + 1]);
    }
  }
  return result;
}

/// Neighbouring threads take neighbouring chunks, so a warp reads one run of codes and writes 512
/// bytes in a row. A thread starts all its loads before it uses one. `levels` are NF4's.
template <Codes C, std::uint32_t Width, Output O, bool Stepped>
HURRAY_KERNEL_FUNCTION void chunk_thread(const Job& job, const float* levels, std::uint32_t block,
                                         std::uint32_t thread) {
  constexpr std::uint32_t kElements = kChunkElements<O>;
  constexpr std::uint32_t kChunks = kThreadChunks<Stepped>;
  constexpr std::uint32_t kParameters = Stepped ? kElements : 1;
  const Formula& f = job.formula;
  const Chunks& c = job.chunks;
  const std::uint32_t first = block * (kBlockThreads * kChunks) + thread;

  Loaded<kParameters> loaded[kChunks];
  HURRAY_UNROLL
  for (std::uint32_t u = 0; u < kChunks; ++u) {
    // Past the end it reads the last chunk again, which needs no branch.
    const std::uint32_t wanted = first + u * kBlockThreads;
    const std::uint32_t chunk = wanted < c.count ? wanted : c.count - 1;
    const std::uint32_t entry = first_entry(c, chunk);
    loaded[u].codes = load_chunk<kElements * Width / 8>(job.operands[kCodes], chunk);
    HURRAY_UNROLL
    for (std::uint32_t p = 0; p < kParameters; ++p) {
      loaded[u].scales[p] = f.scale_bits;
      loaded[u].zero_points[p] = static_cast<std::uint32_t>(f.zero_point);
    }
    load_parameters(job.operands[kScales], f.scale_size, entry, c.element_step, loaded[u].scales);
    if (C == Codes::Integer && f.has_zero_points) {
      load_parameters(job.operands[kZeroPoints], 4, entry, c.element_step, loaded[u].zero_points);
    }
  }

  bool ordinary = true;
  HURRAY_UNROLL
  for (std::uint32_t u = 0; u < kChunks; ++u) {
    const std::uint32_t chunk = first + u * kBlockThreads;
    const Words<4> values = convert_chunk<C, Width, O>(f, levels, loaded[u], ordinary);
    if (chunk < c.count) store_aligned(job.operands[kValues] + std::uint64_t{chunk} * 16, values);
  }
  if (ordinary) return;

  HURRAY_NO_UNROLL
  for (std::uint32_t n = 0; n < kChunks * kElements; ++n) {
    const std::uint32_t chunk = first + n / kElements * kBlockThreads;
    if (chunk >= c.count) return;
    const std::uint64_t index = std::uint64_t{chunk} * kElements + n % kElements;
    convert_element(job, index, static_cast<std::int64_t>(index),
                    first_entry(c, chunk) + n % kElements * c.element_step);
  }
}

}  // namespace hurray::device::kernel
