// The operations on files.
#include "containers.hpp"
#include "hurray/io/file_writer.hpp"

namespace hurray::conformance {
namespace {

Result<NamedValues> whole_file(const std::string& path, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(path, options));
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, reader.read_all());
  return contents_of(reader, tensors);
}

Status save_as_told(const Request& request, const std::vector<NamedTensor>& tensors) {
  FileOptions options{.kv = kv_list_from(request)};
  if (!request.is_careless()) return save_file(request.text("path"), tensors, options);
  if (request.has("tensor_count_hint")) options.tensor_count = request.get("tensor_count_hint");
  if (request.has("data_buffer_alignment"))
    request.read("data_buffer_alignment", options.alignment);
  HURRAY_ASSIGN(FileWriter writer, FileWriter::create(request.text("path"), options));
  for (const NamedTensor& named : tensors) {
    HURRAY_TRY(writer.write(named.name, named.tensor, named.member_names));
  }
  return writer.finish();
}

}  // namespace

Result<NamedValues> file_contents(const std::string& path, Mode mode) {
  return whole_file(path, {.descriptor = {.mode = mode}});
}

Result<NamedValues> answer_read_file(const Request& request) {
  return whole_file(request.text("path"), request.read_options());
}

Result<NamedValues> answer_read_by_name(const Request& request) {
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(request.text("path")));
  const ByteSpan name = request.bytes("name");
  const Result<Tensor> tensor = reader.read(std::string(name.begin(), name.end()));
  if (!tensor && tensor.error().kind() == ErrorKind::NotFound) return contents_of({});
  HURRAY_TRY(tensor);
  return contents_of({*tensor});
}

Result<NamedValues> answer_write_file(const Request& request) {
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, named_tensors_from(request));
  HURRAY_TRY(save_as_told(request, tensors));
  return NamedValues{};
}

}  // namespace hurray::conformance
