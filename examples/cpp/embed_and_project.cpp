// One step of a tiny language model, from a quantized file: looks up the tokens' embeddings,
// averages them, and multiplies the output matrix by that vector. Prints a logit on each line.
//
//     embed_and_project MODEL.hrry TOKEN...
//
// "embedding" is [tokens, width], in any layout and scheme. "output" is [logits, width], in int8
// with a symmetric scale for each row.
#include <hurray/access/file_view.hpp>
#include <hurray/access/typed.hpp>
#include <iostream>
#include <sstream>
#include <vector>

namespace {

using namespace hurray;
using Vector = std::vector<float>;

// Only the tokens' own rows are read from the file, however large the table is.
Result<Vector> mean_embedding(const FileReader& model, const std::vector<std::uint64_t>& tokens) {
  HURRAY_ASSIGN(const FileView table, FileView::open(model, "embedding"));
  if (table.shape().size() != 2) return Error(ErrorKind::InvalidShape, "embedding is no matrix");
  Vector row(table.shape()[1]);
  Vector mean(row.size());
  for (const std::uint64_t token : tokens) {
    HURRAY_TRY(read_into(std::span(row), table, {{token, 1}}));
    for (std::size_t j = 0; j < row.size(); ++j)
      mean[j] += row[j] / static_cast<float>(tokens.size());
  }
  return mean;
}

// Works on the codes where they lie, as a runtime's own kernel would.
Result<Vector> multiply(const Tensor& matrix, const Vector& x) {
  HURRAY_ASSIGN(const auto codes, StridedView<const std::int8_t>::open(matrix));
  HURRAY_ASSIGN(const std::span<const float> row_scales, scales(matrix));
  const Quantization& scheme = *matrix.descriptor.scheme();
  if (scheme != Quantization(PerChannelAffine{.axis = 0}) ||
      codes.shape() != Shape{row_scales.size(), x.size()}) {
    return Error(ErrorKind::Unsupported, "output has another shape or scheme");
  }
  Vector y(row_scales.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) y[i] += static_cast<float>(codes(i, j)) * x[j];
    y[i] *= row_scales[i];
  }
  return y;
}

Result<Vector> logits(const std::string& path, const std::vector<std::uint64_t>& tokens) {
  HURRAY_ASSIGN(const FileReader model, FileReader::open(path));
  HURRAY_ASSIGN(const Vector hidden, mean_embedding(model, tokens));
  HURRAY_ASSIGN(const Tensor output, model.read("output"));
  return multiply(output, hidden);
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::uint64_t> tokens;
  for (int i = 2; i < argc; ++i) {
    if (!(std::istringstream(argv[i]) >> tokens.emplace_back())) argc = 0;
  }
  if (argc < 3) {
    std::cerr << "usage: embed_and_project MODEL.hrry TOKEN...\n";
    return 2;
  }
  const Result<Vector> result = logits(argv[1], tokens);
  if (!result) {
    std::cerr << result.error().to_string() << "\n";
    return 1;
  }
  for (const float logit : *result) std::cout << logit << "\n";
}
