// python make_vectors.py && c++ -I. dequantize_test.cpp -lgtest_main -lgtest -pthread && ./a.out
#include <gtest/gtest.h>

#include "golden.h"

namespace {

// Stands for your own code: element `i` of int4 codes, with a scale for each block.
float Dequantize(const uint8_t* codes, const float* scales, size_t block_size, size_t i) {
  const int nibble = (codes[i / 2] >> (4 * (i % 2))) & 0xF;
  return scales[i / block_size] * static_cast<float>(nibble < 8 ? nibble : nibble - 16);
}

TEST(Dequantize, Int4Blocks) {
  for (size_t i = 0; i < acme_int4_expected_values_size; ++i) {
    EXPECT_EQ(Dequantize(acme_int4_buffer0, acme_int4_scales, acme_int4_block_size, i),
              acme_int4_expected_values[i]);
  }
}

}  // namespace
