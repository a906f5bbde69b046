// Opening a file of 10,000 tensors that is in the page cache, and fetching one by name.
#include <memory>

#include "hurray/io/atomic_file.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "io_support.hpp"

namespace hurray::bench {
namespace {

Bytes as_safetensors(const std::vector<NamedTensor>& model) {
  std::string header;
  Bytes data;
  for (const NamedTensor& named : model) {
    const ByteSpan bytes = named.tensor.buffers[0].bytes();
    const Shape& shape = named.tensor.descriptor.shape;
    header += cat(header.empty() ? "{" : ",", "\"", named.name, R"(":{"dtype":"F32","shape":[)",
                  shape[0], ",", shape[1], R"(],"data_offsets":[)", data.size(), ",",
                  data.size() + bytes.size(), "]}");
    data.insert(data.end(), bytes.begin(), bytes.end());
  }
  header += '}';
  Bytes file(8);
  store_le<std::uint64_t>(file.data(), header.size());
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

Comparison opening() {
  struct Job {
    Scratch directory;
    std::string ours = directory / "model.hrry";
    std::string safetensors = directory / "model.safetensors";
    NamedTensor wanted;
    std::array<std::uint64_t, 3> found = {};  // The tensor's first word, by each side.
  };
  const auto job = std::make_shared<Job>();
  const std::vector<NamedTensor> model = small_model(10000);
  job->wanted = model[6543];
  checked(save_file(job->ours, model));
  checked(save_bytes(job->safetensors, as_safetensors(model)));

  const auto ours = [job] {
    const FileReader file = *checked(FileReader::open(job->ours));
    job->found[0] = first_word(*checked(file.read(job->wanted.name)));
  };
  const auto peer = [job](const char* symbol, const std::string& path, std::size_t side) {
    auto* fetch = peer_function<std::uint64_t(const char*, const char*)>(symbol);
    return repeating([=] { job->found[side] = fetch(path.c_str(), job->wanted.name.c_str()); });
  };
  return {Unit::Milliseconds,
          {"ours", repeating(ours)},
          {{"hurray-io", peer("peer_fetch", job->ours, 1)},
           {"safetensors", peer("safetensors_fetch", job->safetensors, 2)}},
          [job] {
            for (const std::uint64_t word : job->found) {
              require(word == first_word(job->wanted.tensor), "all fetch the same tensor");
            }
          }};
}

const bool file_rows = add("file.open", 8, opening);

}  // namespace
}  // namespace hurray::bench
