// File readers and writers.
#include "ext_io.hpp"
#include "hurray/access/file_view.hpp"
#include "hurray/io/file_writer.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace hurray::capi {

struct LentNames {
  std::vector<std::string> text;
  std::vector<HurrayExtString> names;
};

struct FileState {
  FileReader reader;
  DescriptorOptions options;

  /// Made when they are first lent.
  mutable std::unique_ptr<const LentNames> names = {};
  mutable std::optional<std::vector<std::size_t>> top_level = {};
  mutable std::unique_ptr<const LentKv> kv = {};
};

}  // namespace hurray::capi

struct HurrayExtFile : Handle<HandleTag::File, FileState> {};
struct HurrayExtFileView : Handle<HandleTag::FileView, FileView> {};
struct HurrayExtFileWriter : Handle<HandleTag::FileWriter, Guarded<FileWriter>> {};

namespace {

// C callers count in write order, and the reader in the order of the file's index.
Result<std::size_t> position_of(const FileReader& reader, std::size_t index) {
  HURRAY_TRY(require_index(index, reader.write_order().size()));
  return reader.write_order()[index];
}

std::unique_ptr<const LentNames> lend_names(const FileReader& reader) {
  auto lent = std::make_unique<LentNames>();
  for (const std::size_t position : reader.write_order()) {
    lent->text.emplace_back(reader.entries()[position].name);
  }
  for (const std::string& text : lent->text) lent->names.push_back({text.c_str(), text.size()});
  return lent;
}

Result<std::vector<std::size_t>> top_level_indices(const FileReader& reader) {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, reader.top_level());
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; indices.size() < positions.size(); ++i) {
    if (reader.write_order()[i] == positions[indices.size()]) indices.push_back(i);
  }
  return indices;
}

Result<FileOptions> to_file_options(const HurrayExtWriteOptions* options) {
  HURRAY_ASSIGN(const auto given, read_write_options(options));
  FileOptions result;
  HURRAY_ASSIGN(result.kv, to_kv(given.kv, given.kv_count));
  HURRAY_ASSIGN(result.descriptor, to_options(given.decode));
  if (given.alignment != 0) result.alignment = given.alignment;
  result.sorted_index = given.unsorted_index == 0;
  result.digests = given.digests != 0;
  return result;
}

}  // namespace

HurrayStatus hurray_ext_file_open(const char* path, const HurrayExtReadOptions* options,
                                  HurrayExtFile** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(path);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const ReadOptions given, to_options(options));
    HURRAY_ASSIGN(FileReader reader, FileReader::open(std::string(path), given));
    return give(out, {std::move(reader), given.descriptor});
  });
}

HurrayStatus hurray_ext_file_from_memory(const uint8_t* bytes, size_t size, void* owner,
                                         HurrayOwnerReleaseFn owner_release,
                                         const HurrayExtReadOptions* options, HurrayExtFile** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const ByteSpan input, array_of(bytes, size, "bytes"));
    HURRAY_ASSIGN(const ReadOptions given, to_options(options));
    const auto release = std::make_shared<Release>();
    HURRAY_ASSIGN(FileReader reader, FileReader::open(Buffer::borrow(input, release), given));
    HURRAY_TRY(give(out, {std::move(reader), given.descriptor}));
    release->arm(owner_release, owner);
    return {};
  });
}

HurrayStatus hurray_ext_file_names(const HurrayExtFile* file, const HurrayExtString** out_names,
                                   size_t* out_count) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(out_names);
    HURRAY_NOT_NULL(out_count);
    if (!state.names) state.names = lend_names(state.reader);
    *out_names = state.names->names.data();
    *out_count = state.names->names.size();
    return {};
  });
}

HurrayStatus hurray_ext_file_top_level(const HurrayExtFile* file, const size_t** out_indices,
                                       size_t* out_count) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(out_indices);
    HURRAY_NOT_NULL(out_count);
    if (!state.top_level) {
      HURRAY_ASSIGN(state.top_level, top_level_indices(state.reader));
    }
    *out_indices = state.top_level->data();
    *out_count = state.top_level->size();
    return {};
  });
}

HurrayStatus hurray_ext_file_descriptor(const HurrayExtFile* file, size_t index,
                                        HurrayDescriptor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const std::size_t position, position_of(state.reader, index));
    HURRAY_ASSIGN(Descriptor descriptor, state.reader.descriptor(position));
    return give(out, {std::move(descriptor), state.options});
  });
}

HurrayStatus hurray_ext_file_read(const HurrayExtFile* file, const char* name,
                                  HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(name);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(Tensor tensor, state.reader.read(name));
    return give(out, {std::move(tensor), state.options});
  });
}

HurrayStatus hurray_ext_file_read_at(const HurrayExtFile* file, size_t index,
                                     HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const std::size_t position, position_of(state.reader, index));
    HURRAY_ASSIGN(NamedTensor named, state.reader.read_named(position));
    return give(out, {std::move(named.tensor), state.options});
  });
}

HurrayStatus hurray_ext_file_kv(const HurrayExtFile* file, const HurrayExtKv** out_entries,
                                size_t* out_count) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(out_entries);
    HURRAY_NOT_NULL(out_count);
    if (!state.kv) {
      HURRAY_ASSIGN(const KvList kv, state.reader.kv());
      state.kv = std::make_unique<LentKv>(kv);
    }
    *out_entries = state.kv->entries().data();
    *out_count = state.kv->entries().size();
    return {};
  });
}

HurrayStatus hurray_ext_file_destroy(HurrayExtFile** file) { return destroy(Api::Extension, file); }

HurrayStatus hurray_ext_file_view_open(const HurrayExtFile* file, const char* name,
                                       const HurrayExtViewOptions* options,
                                       HurrayExtFileView** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, file);
    HURRAY_NOT_NULL(name);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const ViewOptions given, to_options(options));
    return give_result(out, FileView::open(state.reader, name, given));
  });
}

HurrayStatus hurray_ext_file_view_read_box(const HurrayExtFileView* view,
                                           const HurrayExtRange* ranges, uint32_t range_count,
                                           uint8_t type, const HurrayExtViewOptions* options,
                                           void* out, size_t capacity) {
  return read_box_of(view, ranges, range_count, type, options, out, capacity);
}

HurrayStatus hurray_ext_file_view_destroy(HurrayExtFileView** view) {
  return destroy(Api::Extension, view);
}

HurrayStatus hurray_ext_file_writer_create(const char* path, const HurrayExtWriteOptions* options,
                                           HurrayExtFileWriter** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(path);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const FileOptions given, to_file_options(options));
    HURRAY_ASSIGN(FileWriter writer, FileWriter::create(path, given));
    return give(out, Guarded(std::move(writer)));
  });
}

HurrayStatus hurray_ext_file_writer_from_callback(HurrayExtWriteFn write, void* context,
                                                  const HurrayExtWriteOptions* options,
                                                  HurrayExtFileWriter** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(write);
    HURRAY_NOT_NULL(out);
    HURRAY_ASSIGN(const FileOptions given, to_file_options(options));
    HURRAY_ASSIGN(FileWriter writer, FileWriter::open(callback_sink(write, context), given));
    return give(out, Guarded(std::move(writer)));
  });
}

HurrayStatus hurray_ext_file_writer_write(HurrayExtFileWriter* writer, const char* name,
                                          const HurrayExtTensor* tensor) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, writer);
    HURRAY_NOT_NULL(name);
    HURRAY_OPEN(given, tensor);
    return state.use([&](FileWriter& file) { return file.write(name, given.tensor); });
  });
}

HurrayStatus hurray_ext_file_writer_begin(HurrayExtFileWriter* writer, const char* name,
                                          const HurrayDescriptor* descriptor) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, writer);
    HURRAY_NOT_NULL(name);
    HURRAY_OPEN(given, descriptor);
    return state.use([&](FileWriter& file) { return file.begin(name, given.descriptor); });
  });
}

HurrayStatus hurray_ext_file_writer_append(HurrayExtFileWriter* writer, const uint8_t* bytes,
                                           size_t size) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, writer);
    HURRAY_ASSIGN(const ByteSpan piece, array_of(bytes, size, "bytes"));
    return state.use([&](FileWriter& file) { return file.append(piece); });
  });
}

HurrayStatus hurray_ext_file_writer_finish(HurrayExtFileWriter* writer) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, writer);
    return state.use([](FileWriter& file) { return file.finish(); });
  });
}

HurrayStatus hurray_ext_file_writer_destroy(HurrayExtFileWriter** writer) {
  return destroy(Api::Extension, writer);
}
