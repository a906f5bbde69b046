// Stream readers and writers.
#include "ext_io.hpp"
#include "hurray/io/stream.hpp"

using namespace hurray;
using namespace hurray::capi;

namespace hurray::capi {

struct StreamReaderState {
  Guarded<StreamReader> reader;
  DescriptorOptions options;
};

Result<ReadOptions> to_options(const HurrayExtReadOptions* options) {
  HURRAY_ASSIGN(const auto given,
                read_struct(options, "options", offsetof(HurrayExtReadOptions, read_ahead)));
  HURRAY_EXPECT(given.access <= HURRAY_EXT_ACCESS_MAP, InvalidArgument, "access",
                "a HURRAY_EXT_ACCESS_ constant", given.access);
  ReadOptions result;
  HURRAY_ASSIGN(result.descriptor, to_options(given.decode));
  if (given.access == HURRAY_EXT_ACCESS_MAP) result.access = FileAccess::Map;
  if (given.exact_reads == 0) result.read_ahead = given.read_ahead;
  const auto set = [](std::uint64_t& limit, std::uint64_t value) {
    if (value != 0) limit = value;
  };
  set(result.limits.descriptor_size, given.max_descriptor_size);
  set(result.limits.tensor_count, given.max_tensor_count);
  set(result.limits.index_size, given.max_index_size);
  set(result.limits.kv_size, given.max_kv_size);
  set(result.limits.stream_buffer_size, given.max_stream_buffer_size);
  return result;
}

ByteSink callback_sink(HurrayExtWriteFn write, void* context) {
  return [=](std::span<const ByteSpan> parts) -> Status {
    for (const ByteSpan part : parts) {
      const std::int32_t code = write(context, part.data(), part.size());
      if (code != 0) return Error(ErrorKind::Io, cat("the write callback returned ", code));
    }
    return {};
  };
}

}  // namespace hurray::capi

struct HurrayExtStreamReader : Handle<HandleTag::StreamReader, StreamReaderState> {};
struct HurrayExtStreamWriter : Handle<HandleTag::StreamWriter, Guarded<StreamWriter>> {};

namespace {

ByteSource callback_source(HurrayExtReadFn read, void* context) {
  return [=](MutableByteSpan target) -> Result<std::size_t> {
    std::size_t count = 0;
    const std::int32_t code = read(context, target.data(), target.size(), &count);
    if (code != 0) return Error(ErrorKind::Io, cat("the read callback returned ", code));
    HURRAY_EXPECT(count <= target.size(), InvalidArgument, "the read callback's count",
                  cat("at most ", target.size()), count);
    return count;
  };
}

Status check_fd(int fd) {
  HURRAY_EXPECT(fd >= 0, InvalidArgument, "fd", "a file descriptor", fd);
  return {};
}

Status open_reader(ByteSource source, const HurrayExtReadOptions* options,
                   HurrayExtStreamReader** out) {
  HURRAY_NOT_NULL(out);
  HURRAY_ASSIGN(const ReadOptions given, to_options(options));
  return give(out, {Guarded(StreamReader(std::move(source), given)), given.descriptor});
}

Status open_writer(ByteSink sink, const HurrayExtWriteOptions* options,
                   HurrayExtStreamWriter** out) {
  HURRAY_NOT_NULL(out);
  HURRAY_ASSIGN(const auto given, read_write_options(options));
  HURRAY_EXPECT(given.alignment == 0 && given.unsorted_index == 0 && given.kv_count == 0 &&
                    given.digests == 0,
                InvalidArgument, "an option for files", "none for a stream", "set");
  HURRAY_ASSIGN(DescriptorOptions accepted, to_options(given.decode));
  return give(out, Guarded(StreamWriter(std::move(sink), std::move(accepted))));
}

}  // namespace

HurrayStatus hurray_ext_stream_reader_from_fd(int fd, const HurrayExtReadOptions* options,
                                              HurrayExtStreamReader** out) {
  return extension([&]() -> Status {
    HURRAY_TRY(check_fd(fd));
    return open_reader(fd_source(fd), options, out);
  });
}

HurrayStatus hurray_ext_stream_reader_from_callback(HurrayExtReadFn read, void* context,
                                                    const HurrayExtReadOptions* options,
                                                    HurrayExtStreamReader** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(read);
    return open_reader(callback_source(read, context), options, out);
  });
}

HurrayStatus hurray_ext_stream_reader_from_memory(const uint8_t* bytes, size_t size,
                                                  const HurrayExtReadOptions* options,
                                                  HurrayExtStreamReader** out) {
  return extension([&]() -> Status {
    HURRAY_ASSIGN(const ByteSpan input, array_of(bytes, size, "bytes"));
    return open_reader(memory_source(input), options, out);
  });
}

HurrayStatus hurray_ext_stream_reader_next(HurrayExtStreamReader* reader, HurrayExtTensor** out) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, reader);
    HURRAY_NOT_NULL(out);
    return state.reader.use([&](StreamReader& stream) -> Status {
      HURRAY_ASSIGN(std::optional<Tensor> tensor, stream.next());
      if (tensor) return give(out, {std::move(*tensor), state.options});
      *out = nullptr;
      return {};
    });
  });
}

HurrayStatus hurray_ext_stream_reader_destroy(HurrayExtStreamReader** reader) {
  return destroy(Api::Extension, reader);
}

HurrayStatus hurray_ext_stream_writer_from_fd(int fd, const HurrayExtWriteOptions* options,
                                              HurrayExtStreamWriter** out) {
  return extension([&]() -> Status {
    HURRAY_TRY(check_fd(fd));
    return open_writer(fd_sink(fd), options, out);
  });
}

HurrayStatus hurray_ext_stream_writer_from_callback(HurrayExtWriteFn write, void* context,
                                                    const HurrayExtWriteOptions* options,
                                                    HurrayExtStreamWriter** out) {
  return extension([&]() -> Status {
    HURRAY_NOT_NULL(write);
    return open_writer(callback_sink(write, context), options, out);
  });
}

HurrayStatus hurray_ext_stream_writer_write(HurrayExtStreamWriter* writer,
                                            const HurrayExtTensor* tensor) {
  return extension([&]() -> Status {
    HURRAY_OPEN(state, writer);
    HURRAY_OPEN(given, tensor);
    return state.use([&](StreamWriter& stream) { return stream.write(given.tensor); });
  });
}

HurrayStatus hurray_ext_stream_writer_destroy(HurrayExtStreamWriter** writer) {
  return destroy(Api::Extension, writer);
}
