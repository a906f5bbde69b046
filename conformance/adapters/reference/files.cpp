// The operations on files.
#include "containers.hpp"
#include "disk.hpp"

namespace hurray::conformance {
namespace {

Result<NamedValues> whole_file(const std::string& path, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader reader, open_file(path, options));
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, reader.read_all());
  return contents_of(reader, tensors);
}

FileOptions file_options(const Request& request) {
  FileOptions options{.kv = kv_list_from(request)};
  const char* count = request.is_careless() ? "tensor_count_hint" : "tensor_count";
  if (request.has(count)) options.tensor_count = request.get(count);
  if (request.has("data_buffer_alignment")) {
    request.read("data_buffer_alignment", options.alignment);
  }
  return options;
}

}  // namespace

Result<NamedValues> file_contents(const std::string& path, Mode mode) {
  return whole_file(path, {.descriptor = {.mode = mode}});
}

Result<Bytes> requested_file(HurrayCall* call) {
  const Request request(call);
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, named_tensors_from(request));
  return encode_file(tensors, file_options(request));
}

Result<NamedValues> answer_read_file(const Request& request) {
  return whole_file(request.text("path"), request.read_options());
}

Result<NamedValues> answer_read_by_name(const Request& request) {
  HURRAY_ASSIGN(const FileReader reader, open_file(request.text("path"), {}));
  const ByteSpan name = request.bytes("name");
  const Result<Tensor> tensor = reader.read(std::string(name.begin(), name.end()));
  if (!tensor && tensor.error().kind() == ErrorKind::NotFound) return contents_of({});
  HURRAY_TRY(tensor);
  return contents_of({*tensor});
}

Result<NamedValues> answer_write_file(const Request& request) {
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, named_tensors_from(request));
  HURRAY_ASSIGN(FileWriter writer, create_file(request.text("path"), file_options(request)));
  for (const NamedTensor& named : tensors) {
    HURRAY_TRY(writer.write(named.name, named.tensor, named.member_names));
  }
  HURRAY_TRY(writer.finish());
  return NamedValues{};
}

}  // namespace hurray::conformance
