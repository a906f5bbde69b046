#include "hurray/tensor/code_path.hpp"

#include "fast/simd.hpp"

namespace hurray {

std::string name(CodePath path) {
  switch (path) {
    case CodePath::Fastest: return "fastest";
    case CodePath::Plain: return "plain";
    case CodePath::Sse4: return "SSE4";
    case CodePath::Avx2: return "AVX2";
    case CodePath::Neon: return "NEON";
  }
  return "unknown";
}

std::vector<CodePath> fast_paths() {
  std::vector<CodePath> paths;
  for (const kernels::Simd* simd : kernels::available_simd()) paths.push_back(simd->path);
  return paths;
}

}  // namespace hurray
